# Discovery: which pairs will be related, how, and with what chance.
libkg_la_SOURCES += \
	src/kg/discover/command.c src/kg/discover/command.h \
	src/kg/discover/companions.c src/kg/discover/companions.h \
	src/kg/discover/discovery.c src/kg/discover/discovery.h \
	src/kg/discover/examples.c src/kg/discover/examples.h \
	src/kg/discover/findings.c src/kg/discover/findings.h \
	src/kg/discover/forecaster.c src/kg/discover/forecaster.h \
	src/kg/discover/lookalikes.c src/kg/discover/lookalikes.h \
	src/kg/discover/perceptron.c src/kg/discover/perceptron.h \
	src/kg/discover/reading.c src/kg/discover/reading.h \
	src/kg/discover/regression.c src/kg/discover/regression.h \
	src/kg/discover/request.c src/kg/discover/request.h \
	src/kg/discover/search.c src/kg/discover/search.h \
	src/kg/discover/source.c src/kg/discover/source.h \
	src/kg/discover/state.c src/kg/discover/state.h \
	src/kg/discover/structure.c src/kg/discover/structure.h \
	src/kg/discover/surroundings.c src/kg/discover/surroundings.h \
	src/kg/for_discovery.h
