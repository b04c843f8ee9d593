"""Which loops of a C, C++ or Fortran program are worth accelerating, and what keeps the others serial.

After Kumar, Srinivasan, Sharifian, Sumner and Shriraman, "Peruse and Profit: Estimating the Accelerability
of Loops" (ICS 2016). We add a verdict on parallelism with its pragma, and our own scheduler stands in for
Aladdin. Start at api.py, which gives a result/, and then read in this order:

1. From sources to IR: project_files.py, compilers.py, clang/, fortran/, ir/, context.py and source_text.py.
2. The paper's stage 1, features: scalar/, memory/, parallel/ and features/, which analysis/ puts together.
3. Stage 2, choosing loops: query.py.
4. Stage 3, the class of speed-up: traced_run.py, tracing/, accelerator/, learning/ and train.py.

saved.py stores the result, and attribution.py finds its loops in machine code.
"""
