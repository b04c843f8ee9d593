"""`runshape complexity`."""

from goldens import cases


@cases(
    {
        "recording": [
            "complexity memory --samples-per-interval 16",
            "complexity memory --samples-per-interval 16 --json",
        ],
        "recording_defaults": ["complexity memory"],
        "code_column": [
            "complexity memory --column code --samples-per-interval 16 --classes 2",
            "complexity memory --column code --samples-per-interval 16 --classes 2 --json",
        ],
        "table": [
            "complexity series.csv --samples-per-interval 16",
            "complexity series.csv --samples-per-interval 16 --json",
        ],
        "coefficients": [
            "complexity series.csv --samples-per-interval 16 --by coefficients --wavelet db2 --classes 2 "
            "--xcor 0.8",
            "complexity series.csv --samples-per-interval 16 --by coefficients --wavelet db2 --classes 2 "
            "--xcor 0.8 --json",
        ],
        "perf_stat": [
            "complexity stat.txt --samples-per-interval 8",
            "complexity stat.txt --samples-per-interval 8 --json",
        ],
    }
)
def test_complexity(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
