"""`runshape info`."""

from goldens import cases


@cases(
    {
        "memory": ["info memory", "info memory --json"],
        "code": ["info code", "info code --json"],
        "samples": ["info samples", "info samples --json"],
        "first_recording": ["info recording-v1", "info recording-v1 --json"],
        "first_memory_recording": ["info recording-v1-memory", "info recording-v1-memory --json"],
        "first_samples": ["info samples-v1", "info samples-v1 --json"],
    }
)
def test_info(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
