/* Pass this file to the linker like an object file. PyTorch used to define the global `THCState *state`; some
   extensions declare it and others define their own. A header cannot serve both, but PROVIDE acts only on a symbol
   that is used and not defined. */
PROVIDE_HIDDEN(state = thc_torch_state);
