#!/usr/bin/env bats
# Each relative link in the manual leads to a file, and to a heading in it if it names one.

# prose FILE: without its code blocks.
prose() {
    awk '/^ *```/ { in_code = !in_code; next } !in_code' "$1"
}

# anchors FILE: those that GitHub makes of its headings.
anchors() {
    prose "$1" | sed -nE 's/^#+ +//p' | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-' |
        awk '{ print $0 (seen[$0] ? "-" seen[$0] : ""); seen[$0]++ }'
}

# broken_links FILE...
broken_links() {
    local page link file
    for page; do
        [[ -e $page ]] || { echo "$page is missing" && continue; }
        while read -r link; do
            file=${link%%#*}
            file=$(dirname "$page")/${file:-${page##*/}}
            if [[ ! -e $file ]]; then
                echo "$page: $link: no such file"
            elif [[ $link == *#* ]] && ! anchors "$file" | grep -qxF -- "${link#*#}"; then
                echo "$page: $link: no such heading"
            fi
        done < <(prose "$page" | grep -oP '\]\(\K(?![a-z]+:)[^) ]+(?=\))')
    done
}

@test "a link to a missing file or heading is found, and no other" {
    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' "# A job's .eros" '```' '# Comment' '```' >a.md
    echo '[1](a.md#a-jobs-eros) [2](a.md#comment) [3](c.md) [4](#top) [5](https://a.test/)' >b.md
    diff <(broken_links a.md b.md) - <<'END'
b.md: a.md#comment: no such heading
b.md: c.md: no such file
b.md: #top: no such heading
END
}

@test "every link in the manual resolves" {
    cd "$BATS_TEST_DIRNAME/../.."
    diff /dev/null <(broken_links README.md CHANGELOG.md CONTRIBUTING.md doc/*.md)
}
