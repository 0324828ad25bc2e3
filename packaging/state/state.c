/* The global that PyTorch used to define for its extensions. Taking the address starts nothing. */
struct THCState;
extern struct THCState THC_defaultState;
struct THCState *state = &THC_defaultState;

void THC_noteLegacyCode(void);
__attribute__((constructor(101))) static void announce(void) { THC_noteLegacyCode(); }
