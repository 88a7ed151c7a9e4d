# The text branch, and what lets it run on several nodes.
libkg_la_SOURCES += \
	src/kg/split/commands.c \
	src/kg/team/handshake.c src/kg/team/handshake.h \
	src/kg/team/link.c src/kg/team/link.h \
	src/kg/team/meeting.c src/kg/team/meeting.h \
	src/kg/team/messages.c src/kg/team/messages.h \
	src/kg/team/remote_graph.c src/kg/team/remote_graph.h \
	src/kg/team/team.c src/kg/team/team.h \
	src/kg/text/adapter.c src/kg/text/adapter.h \
	src/kg/text/batch.c src/kg/text/batch.h \
	src/kg/text/bpe.c src/kg/text/bpe.h \
	src/kg/text/branch.c src/kg/text/branch.h \
	src/kg/text/commands.c src/kg/text/commands.h \
	src/kg/text/decoder.c src/kg/text/decoder.h \
	src/kg/text/evaluate.c src/kg/text/evaluate.h \
	src/kg/text/graph_access.h \
	src/kg/text/graph_feed.c src/kg/text/graph_feed.h \
	src/kg/text/lora.c src/kg/text/lora.h \
	src/kg/text/mix.c src/kg/text/mix.h \
	src/kg/text/network.c src/kg/text/network.h \
	src/kg/text/passes.c src/kg/text/passes.h \
	src/kg/text/predict.c \
	src/kg/text/prompts.c src/kg/text/prompts.h \
	src/kg/text/query_order.c src/kg/text/query_order.h \
	src/kg/text/scoring.c src/kg/text/scoring.h \
	src/kg/text/shards.c src/kg/text/shards.h \
	src/kg/text/text_rules.c src/kg/text/text_rules.h \
	src/kg/text/tokenizer.c src/kg/text/tokenizer.h \
	src/kg/text/trained.c src/kg/text/trained.h \
	src/kg/text/training/command.c \
	src/kg/text/training/parallel.c src/kg/text/training/parallel.h \
	src/kg/text/training/payload.c src/kg/text/training/payload.h \
	src/kg/text/training/peers.c src/kg/text/training/peers.h \
	src/kg/text/training/pending.c src/kg/text/training/pending.h \
	src/kg/text/training/replica.c src/kg/text/training/replica.h \
	src/kg/text/training/rounds.c src/kg/text/training/rounds.h \
	src/kg/text/training/trainer.c src/kg/text/training/trainer.h \
	src/kg/text/weights.c src/kg/text/weights.h
libkg_la_CPPFLAGS += $(PCRE2_CFLAGS)
libkg_la_LIBADD += libcredential.la $(PCRE2_LIBS) -lm

bin_SCRIPTS += src/kg/split/eros-split
src/kg/split/eros-split: src/kg/split/eros-split.in Makefile
	$(AM_V_GEN)$(fill_in_paths) $(srcdir)/$@.in >$@ && chmod +x $@
EXTRA_DIST += src/kg/split/eros-split.in
CLEANFILES += src/kg/split/eros-split
