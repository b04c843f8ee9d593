"""Records and cuts RISC-V and Arm programs, under QEMU."""
