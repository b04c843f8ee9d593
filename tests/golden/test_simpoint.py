"""`runshape simpoint`."""

from goldens import cases


@cases(
    {
        "search": [
            "simpoint -loadFVFile bzip2.bb.gz -maxK 6 -saveSimpoints out.simpoints -saveSimpointWeights "
            "out.weights"
        ],
        "every_file": [
            "simpoint -loadFVFile two-phases.bb -k 2 -dim 3 -verbose 1 -saveSimpoints out.simpoints "
            "-saveSimpointWeights out.weights -saveLabels labels",
            "simpoint -loadFVFile two-phases.bb -k 2 -dim 3 -saveVectorWeights shares -saveInitCtrs first",
            "simpoint -loadFVFile two-phases.bb -k 2 -dim 3 -saveFinalCtrs last -saveVectorsTxtFmt vectors",
            "simpoint -loadFVFile two-phases.bb -k 2 -dim 3 -saveProjMatrixTxtFmt projection",
            "simpoint -loadFVFile two-phases.bb -k 2 -dim 3 -saveProjMatrixBinFmt projection.bin",
            "simpoint -loadVectorsTxtFmt vectors -fixedLength on -loadInitCtrs first -saveLabels again",
        ],
        "coverage": [
            "#export code --format bbv -o run.bb",
            "simpoint -loadFVFile run.bb -k 5 -initkm ff -coveragePct 0.8 -fixedLength off -saveSimpoints"
            " out.simpoints -saveSimpointWeights out.weights",
        ],
        "json": ["simpoint -loadFVFile two-phases.bb -k 1:3 --json"],
    }
)
def test_simpoint(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
