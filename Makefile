# The front door. Meson builds; scripts/ does the rest, and installs the packages that a job lacks.

BUILD ?= build
PREFIX ?= /usr/local
RIGS ?= rigs arm64-rigs
FUZZ_SECONDS ?= 600
# Debian's, which sees the modules that apt installs; the first one on PATH may not.
PYTHON ?= /usr/bin/python3
export PYTHON

WEB_PACKAGES = web/node_modules/.package-lock.json
AGENTS = libattune-agent.so libattune-heap.so libattune-offload.so
BINDINGS = Attune.cs Attune.java attune.js attune.py

# Each installed file as MODE:SOURCE:DESTINATION.
INSTALLED = \
	755:$(BUILD)/attune:bin/attune \
	755:$(BUILD)/attune-collect:libexec/attune/attune-collect \
	$(foreach name,$(AGENTS),644:$(BUILD)/$(name):libexec/attune/$(name)) \
	644:api/attune.h:include/attune.h \
	$(foreach name,$(BINDINGS),644:api/$(name):share/attune/$(name)) \
	644:packaging/attune.1:share/man/man1/attune.1 \
	644:packaging/attune.bash:share/bash-completion/completions/attune
FOR_ARM64_TARGETS = $(foreach name,attune-collect $(AGENTS),\
	755:$(BUILD)/aarch64/$(name):libexec/attune/aarch64/$(name))
FOR_WINDOWS_TARGETS = 755:$(BUILD)/windows/attune-collect.exe:libexec/attune/windows/attune-collect.exe
field = $(word $(1),$(subst :, ,$(2)))
destination = "$(DESTDIR)$(PREFIX)/$(call field,3,$(1))"
install_each = $(foreach file,$(1),install -D -m $(call field,1,$(file)) $(call field,2,$(file)) \
	$(call destination,$(file))$(newline))
define newline


endef

.PHONY: all arm64 windows demo test test-rigs sanitized test-sanitized lint fuzz bench install \
	install-arm64 install-windows uninstall deb clean
.NOTPARALLEL:

all: set-up-build $(WEB_PACKAGES)
	@test -f $(BUILD)/build.ninja || meson setup $(BUILD) $(MESON_OPTIONS)
	@ninja -C $(BUILD) attune attune-collect $(AGENTS)

$(WEB_PACKAGES): web/package-lock.json
	cd web && npm ci --ignore-scripts --no-audit --no-fund

arm64: set-up-arm64 $(WEB_PACKAGES)
	@scripts/build-arm64 $(BUILD)-arm64
	@mkdir -p $(BUILD) && ln -sfnr $(BUILD)-arm64 $(BUILD)/aarch64

windows: set-up-windows
	@scripts/build-windows $(BUILD)

demo: all
	@scripts/demo $(BUILD)

test: set-up-test all
	@scripts/run-tests $(BUILD) unit end-to-end

test-rigs: set-up-test set-up-rigs all arm64 windows
	@scripts/run-tests $(BUILD) $(RIGS)

sanitized: set-up-test $(WEB_PACKAGES)
	@scripts/build-sanitized $(BUILD)-sanitize

test-sanitized: sanitized
	@scripts/test-sanitized $(BUILD)-sanitize

lint: set-up-lint set-up-arm64 all windows
	@scripts/lint $(BUILD)

fuzz: set-up-test set-up-arm64 set-up-fuzz all
	@scripts/with-sampling $(BUILD) scripts/fuzz $(BUILD) $(FUZZ_SECONDS) $(CAMPAIGNS)

bench: set-up-bench all
	@scripts/with-sampling $(BUILD) scripts/in-own-namespace \
		$(PYTHON) -B -m bench --attune $(BUILD)/attune $(BENCH_OPTIONS)

install: all
	$(call install_each,$(INSTALLED))

install-arm64: arm64
	$(call install_each,$(FOR_ARM64_TARGETS))

install-windows: windows
	$(call install_each,$(FOR_WINDOWS_TARGETS))

uninstall:
	$(foreach file,$(INSTALLED) $(FOR_ARM64_TARGETS) $(FOR_WINDOWS_TARGETS),\
		rm -f $(call destination,$(file))$(newline))
	for folder in libexec/attune/aarch64 libexec/attune/windows libexec/attune share/attune; do \
		test ! -d "$(DESTDIR)$(PREFIX)/$$folder" || rmdir "$(DESTDIR)$(PREFIX)/$$folder"; done

deb: set-up-deb all
	@scripts/build-deb $(BUILD) $(DEB_DIR)

clean:
	rm -rf $(BUILD) $(BUILD)-arm64 $(BUILD)-fuzz $(BUILD)-sanitize web/node_modules

set-up-%:
	@scripts/set-up build $*
