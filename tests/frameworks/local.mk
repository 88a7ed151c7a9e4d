# `make check-frameworks` runs the recipes of doc/frameworks.md, with the frameworks from PyPI.
FRAMEWORKS = submitit hydra snakemake trainer lightning
TOOLS_ENV = $(abs_top_builddir)/tools-env
LIGHTNING_ENV = $(abs_top_builddir)/lightning-env

$(TOOLS_ENV)/installed.txt: $(srcdir)/tests/frameworks/tools.txt
	test -x $(@D)/bin/pip || /usr/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	cp $< $@

$(LIGHTNING_ENV)/lightning.txt: $(srcdir)/tests/frameworks/lightning.txt $(REFERENCE_ENV)/installed.txt
	rm -rf $(@D) && $(srcdir)/tests/frameworks/copy-venv.sh $(REFERENCE_ENV) $(@D)
	$(@D)/bin/uv pip install --quiet --python $(@D)/bin/python --requirement $<
	cp $< $@

check-framework-submitit check-framework-hydra check-framework-snakemake: $(TOOLS_ENV)/installed.txt
check-framework-trainer: $(REFERENCE_ENV)/installed.txt
check-framework-lightning: $(LIGHTNING_ENV)/lightning.txt

# The one prerequisite of each, besides `stage`, is the stamp in its environment.
framework_checks = $(addprefix check-framework-,submitit hydra snakemake trainer lightning)
$(framework_checks): check-framework-%: stage
	FRAMEWORK_ENV='$(dir $(filter-out stage,$^))' $(BATS_LOG_COMPILER) $(AM_BATS_LOG_FLAGS) \
		--timing $(srcdir)/tests/frameworks/$*.bats

check-frameworks: $(FRAMEWORKS:%=check-framework-%)

phony_targets += check-frameworks $(framework_checks)
EXTRA_DIST += tests/frameworks
