#!/usr/bin/env bats
# How discover shows its hypotheses and their evidence.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ring 30 | grep -vP '^e4\tstep3\t' >ring.tsv
    kg graph train --data ring.tsv --out model --width 32 --epochs 2
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$BATS_FILE_TMPDIR"/{model,ring.tsv} .
    printf 'e4\tstep3\te7\n' >triples.tsv
    ask=(kg discover --model model --triples triples.tsv)
}

@test "evidence is made of rows of the data, and leads from the subject to the object" {
    kg discover --model model --top 20 --json | jq -s . >found.json
    jq -r '.[].evidence[].steps[] | [.subject, .relation, .object] | @tsv' found.json | sort -u >steps
    (($(wc -l <steps) > 20))
    run -1 grep -vxFf ring.tsv steps
    # shellcheck disable=SC2016
    holds found.json 'all(. as $h | .evidence[].steps |
        [$h.subject, (.[] | if .backward then .subject else .object end)] ==
        [(.[] | if .backward then .object else .subject end), $h.object])'
}

@test "the table, the JSON and the page give the same evidence" {
    "${ask[@]}" --json --html new/page.html >found.json
    # On a ring, steps that add up to three always go with step3.
    holds found.json '.evidence | length == 3 and all(.related == .pairs and .pairs > 20)'
    jq -r '.evidence[] | "\(.related) of \(.pairs)"' found.json >counts
    "${ask[@]}" | tail -n 1 | tr '\t' '\n' | tail -n 3 >cells
    diff counts <(grep -oP '^e4( -\[step\d\]-> e\d+| <-\[step\d\]- e\d+)+(?<=e7) \(\K[^)]+' cells)
    diff counts <(grep -oP '\d+ of \d+(?= pairs)' new/page.html)
    [ "$(grep -o '<line ' new/page.html | wc -l)" = "$(jq '[.evidence[].steps[]] | length' found.json)" ]
}

@test "users' text stays text in the page, which loads and runs nothing" {
    text=$'=<script>alert(1)</script>"\' onclick=x &lt; <img src=x> %s\\'
    for label in e{0..29} step{1..6}; do printf '%s\t%s %s\n' "$label" "$text" "$label"; done >texts.tsv
    kg discover --model model --entity e4 --entity-text texts.tsv --relation-text texts.tsv \
        --html page.html >table.tsv
    [ "$(grep -oP '<\K[a-zA-Z][^ >]*' page.html | LC_ALL=C sort -u | xargs)" = \
        "article b bdi body div figure footer h1 h2 head header html line meta p path rect small span style svg title wbr" ]
    grep -F '<h1>New hypotheses about =&#60;script&#62;alert(1)&#60;/script&#62;&#34;&#39; onclick=x &#38;lt; &#60;img src=x&#62; %s\ e4</h1>' page.html
    # Without their quoted values, no tag has an attribute that could load or run anything.
    sed 's/"[^"]*"//g' page.html | grep -oP '<[^>]*>' >tags
    run -1 grep -E 'src|href| on' tags
    run -1 grep -E 'url\(|@import' page.html
    run -1 grep -P '\t=' table.tsv
}

@test "a long name is cut between characters, and is whole in its tooltip" {
    name=x$(printf '가%.0s' {1..300})
    printf 'e7\t%s\n' "$name" >texts.tsv
    "${ask[@]}" --entity-text texts.tsv --html page.html >table.tsv
    iconv -f utf-8 -t utf-8 page.html table.tsv >/dev/null
    grep -F "title=\"$name&#10;Label: e7\">x$(printf '가%.0s' {1..29})...<" page.html
}

@test "a page that cannot take its place is refused before the work" {
    mkdir folder
    run -2 "${ask[@]}" --html folder
    [[ $output == *"--html takes a plain file"* ]]
    run -2 "${ask[@]}" --html same --out same
    [[ $output == *"--out and --html name the same file"* ]]
}
