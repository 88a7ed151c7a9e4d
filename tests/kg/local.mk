# eros-kg with the emulator as its card.
check_PROGRAMS += tests/kg/eros-kg-emulated
tests_kg_eros_kg_emulated_SOURCES = $(eros_kg_SOURCES)
tests_kg_eros_kg_emulated_LDADD = $(kg_libraries) $(emulated_backend)
