/* calls-v1.trace is this program's, from a build that noted nothing of what its calls did. */
#include <stdlib.h>
#include <string.h>
int places[4] = {1, 0, 3, 2}, values[4];
char text[8] = "abcd";
_Thread_local int own;
__attribute__((weak)) int scaled(int value) { return own * value; }

int main(void)
{
    unsigned seed = own = 2;
    for (int i = 0; i < 4; i++) values[i] = scaled(i);
    for (int i = 0; i < 4; i++) values[i] = strlen(text), text[4 + (places[i] ^ 1)] = 'e' * (i < 3);
    for (int i = 0; i < 4; i++) values[i] = rand_r(places[i] < 4 ? &seed : NULL);
    for (int i = 0; i < 4; i++) values[places[i]] = i;
}
