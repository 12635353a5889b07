/* Only you know how your processor reaches the streams. To use the calls below, define these three.
   base is whatever you pass to those calls. */
#ifdef __cplusplus
extern "C" {
#endif
/* Offers a word once. Returns 1 if it was taken, and 0 if it was not. */
int `{name}_try_send(volatile uint32_t *base, uint32_t word);
/* Asks for a word once. Returns 1 for a word, 2 for a word with tlast, and 0 for none. */
int `{name}_try_receive(volatile uint32_t *base, uint32_t *word);
/* Pulses rst, and empties any queues between the processor and the engine. */
void `{name}_reset(volatile uint32_t *base);
#ifdef __cplusplus
}
#endif

/* Streams have no fault to set. So reset or load after an exchange has run out of time. */
static inline void `{name}_abandon(volatile uint32_t *base)
{
    (void)base;
}
