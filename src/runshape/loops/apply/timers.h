/* Included into each file of a timed build. */
#ifdef __cplusplus
extern "C" {
#endif
void runshape_enter(int loop);
void runshape_leave(void);
#ifdef __cplusplus
}
#endif
