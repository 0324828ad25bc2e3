# The allocators, as far as a C program can see them.
foreach(source addresses.c driver_mode.c expandable.c legacy_rules.c per_thread_default.c pinned.c plain.c)
  thc_test(${source})
endforeach()
foreach(source busy.c in_flight.c limits.c locks.c operands.c resize.c sizing.c statistics.c streams.c target.c trace.c
               unannounced.c)
  thc_test(${source} BOTH_MODES)
endforeach()
thc_test(remapping.c NO_WRAPPER)
thc_test(stress.c BOTH_MODES NO_WRAPPER)
