#!/usr/bin/env bats
# doc/architecture.md against the source.

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
}

@test "the drawing of an attempt's phases is what draw_phases prints" {
    diff <(awk '/^```/ { is_inside = /mermaid/; next } is_inside' doc/architecture.md) \
        <("${EROS_BUILD:?run make check}/tests/unit/simulation/draw_phases")
}

@test "each source file and folder that the page names exists" {
    mapfile -t paths < <(grep -oP '\x60\K[\w/]+(\.[ch]|/)(?=\x60)' doc/architecture.md)
    ((${#paths[@]} > 40))
    for path in "${paths[@]}"; do
        [[ -e $path ]] || ls -d "src/$path"
    done
}
