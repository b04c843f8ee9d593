void library_add(int *total, int value) { *total += value; }
void library_each(void (*visit)(int), int value) { visit(value); }
