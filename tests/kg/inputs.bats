#!/usr/bin/env bats

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ring 10 >clean.tsv
}

train() {
    kg complex train --data "$1" --out out --rank 2 --epochs 1
}

digest() {
    train "$1" >/dev/null && jq -r .data out/metrics.json
}

refused() {
    run -1 train "$1"
    [[ $output == *"$2"* ]]
}

@test "one graph reads the same however it was saved" {
    tr '\t' , <clean.tsv >comma.csv
    tr '\t' ' ' <clean.tsv >spaces.txt
    tr '\n' '\r' <clean.tsv >mac.txt
    gzip <clean.tsv >zipped.tsv.gz
    sed 's/[^\t]\+/"&"/g; s/\t/; /g; s/$/;\r\n;;;\r/; 1s/^/\xef\xbb\xbf/' clean.tsv >excel.csv
    {
        printf 'My graph, second export\n\nNote|Tail|HEAD|Relation Type\n'
        awk '{ print "x|" $3 "|" $1 "|" $2 }' clean.tsv
    } >titled.csv
    sed '1i head\trelation\ttail
        30i head\trelation\ttail' clean.tsv >joined.tsv
    sed '1i # my small test graph' spaces.txt >comment.txt
    sed '1~30i # tail relation head' <(awk '{ print $3, $2, $1 }' clean.tsv) >numpy.txt
    sed '1~20s/^/\xef\xbb\xbf"src",rel,dst\n/' comma.csv >marks.csv
    sed '1~2s/\t/\xc2\xa0\t\xe3\x80\x80/; 1~3s/[^\t]*$/"& "/' clean.tsv >'pasted 자료.tsv'
    sed '1~2s/$/\t/' spaces.txt >trailing.txt
    expected=$(digest clean.tsv)
    for file in comma.csv spaces.txt mac.txt zipped.tsv.gz excel.csv titled.csv joined.tsv \
        comment.txt numpy.txt marks.csv 'pasted 자료.tsv' trailing.txt; do
        [ "$(digest "$file")" = "$expected" ]
    done
    [ "$(digest <(sort -r clean.tsv clean.tsv))" = "$expected" ]
}

@test "labels are kept as written" {
    printf '007\tr\t7\nE1\tr\t"quoted" word\n서울, 한국\tr\t#1\n' >>clean.tsv
    printf 'e1\tSTEP1.\te2\n' >>clean.tsv
    run -0 train clean.tsv
    [[ $output == *"warning: 'E1' and 'e1' are two entities"*"'STEP1.' and 'step1' are two relations"* ]]
    for label in 007 7 E1 e1 '"quoted" word' '서울, 한국' '#1'; do
        grep -qxF "$label" out/entities.txt
    done
}

@test "commas in one label do not make them the separator" {
    tr '\t' ' ' <clean.tsv | sed '3i 1,2,3-tcp step1 e1' >spaces.txt
    train spaces.txt
    grep -qx 1,2,3-tcp out/entities.txt
}

@test "an accent is the same whether it is stored with its letter or apart" {
    printf 'caf\xc3\xa9\tr\te1\ncafe\xcc\x81\tr\te2\n' >>clean.tsv
    train clean.tsv
    [ "$(grep caf out/entities.txt)" = café ]
    kg complex predict --model out --subject $'cafe\xcc\x81' --relation r
}

@test "a triple that looks like a header is kept" {
    sed -i '3i head\ttype\ttail' clean.tsv
    train clean.tsv
    grep -qx head out/entities.txt
}

@test "a title or header that cannot be told from data is named" {
    sed '1i 약물\t작용\t유전자' clean.tsv >header.tsv
    run -0 train header.tsv
    [[ $output == *"header.tsv begins with subject '약물', relation '작용', object '유전자'"* ]]
    sed '1i Genes' clean.tsv >titled.tsv
    refused titled.tsv "titled.tsv:1: the row has no relation in column 2; if it is a title, put '# '"
    sed -i '1s/^/# /' header.tsv titled.tsv
    [ "$(digest header.tsv)" = "$(digest clean.tsv)" ]
    [ "$(digest titled.tsv)" = "$(digest clean.tsv)" ]
    awk '{ print $1, $2, $3, 1 + NR % 9, "March 2024" }' clean.tsv >dated.txt
    refused dated.txt "dated.txt:1: the row has 6 columns, and no header"
}

@test "a folder's splits may differ in form, and all give labels" {
    mkdir data
    gzip <clean.tsv >data/train.txt.gz
    echo e1,step1,only-valid >data/Dev.CSV
    printf 'e1\tstep1\tonly-test\ne2\tstep1\te4\n' >data/test.tsv
    train data
    holds out/metrics.json '[.train_triples, .valid.triples, .test.triples] == [60, 1, 2]'
    [ "$(grep -c only- out/entities.txt)" = 2 ]
    touch data/test.txt
    refused data "keep one"
    rm data/test.*
    refused data "has no test.txt"
}

@test "Hakken's edges are split by year, and its nodes give names" {
    mkdir hakken
    awk 'BEGIN { OFS = "\t"; print "subject_id", "subject_domain", "relation_type", "object_id",
            "object_domain", "year", "number_of_occurrences" }
         { print $1, "GENE", $2, $3, "GENE", NR <= 8 ? 2024 : NR <= 15 ? 2023 : 1990 + NR % 3, 2 }' \
        clean.tsv >hakken/edges.tsv
    printf 'node_id\tnode_domain\tnode_name\ne1\tGENE\tBRCA1\ne2\tGENE\t\n' >hakken/nodes.tsv
    run -0 train hakken
    [[ $output == *"is split by time: validation from 2023, test from 2024"* ]]
    holds out/metrics.json '[.train_triples, .valid.triples, .test.triples] == [45, 7, 8]'
    run -0 kg complex predict --model out --subject e1 --relation step1 --entity-text hakken/nodes.tsv
    [ "${lines[0]}" = "subject   e1  BRCA1" ]
}

@test "dates that cannot be misread are taken, and others refused" {
    dated() {
        awk -v form="$1" '{ printf "%s\t" form "\n", $0, 1 + NR % 9 }' clean.tsv >dated.tsv
    }
    dated 2024-03-0%d
    expected=$(digest dated.tsv)
    for form in 2024/3/%d '%d March 2024' '2024. 3. %d.' '2024년 3월 %d일' 2024-03-0%dT10:00:00; do
        dated "$form"
        [ "$(digest dated.tsv)" = "$expected" ]
    done
    run -0 train dated.tsv
    [[ $output == *"test from 2024-03-09"* ]]
    dated 170000000000%d
    refused dated.tsv "dated.tsv:1: the time '1700000000002' is past the limit"
    dated 0%d/03/2024
    refused dated.tsv "dated.tsv:1: cannot be sure of the time '02/03/2024'"
}

@test "a bad file is refused with its line" {
    sed '7s/\t[^\t]*$//' clean.tsv >short.tsv
    refused short.tsv "short.tsv:7: the row has no object"
    sed '8s/$/\t2020/' clean.tsv >long.tsv
    refused long.tsv "long.tsv:8: this triple has a number for its time in column 4"
    tr '\t' , <clean.tsv | sed '9s/,/,"/' >quote.csv
    refused quote.csv "quote.csv:9: a quote is opened and never closed"
    sed -i '12s/[^,]*$/"&"/; 9s/,"\(.*\),/,\1,"/' quote.csv
    refused quote.csv "quote.csv:9: a quote is opened and never closed"
    sed '5s/e/\xe9/' clean.tsv >latin.tsv
    refused latin.tsv "latin.tsv:5: this is not UTF-8"
    gzip <clean.tsv | head -c -20 >cut.gz
    refused cut.gz "cut.gz: unexpected end of file"
    sed '1i gene\trelation\tobject' clean.tsv >header.tsv
    refused header.tsv "header.tsv:1: the header has no column called subject"
    : >empty.tsv
    refused empty.tsv "empty.tsv has no triples"
}

@test "a file past a limit is refused in little memory and time" {
    confined refused <(tr '\0' x </dev/zero) ":1: the line is longer than the limit"
    confined refused <(printf 'a,r,b\na,r,"b\n' && yes a,r,b) ":2: a quote is opened and never closed"
    { cat clean.tsv && seq -s $'\t' 257; } >columns.tsv
    confined refused columns.tsv "columns.tsv:61: the row has more than the limit of 256 columns"
    { printf 'a\tr\te' && printf '\xcc\x81\xcc\xa3%.0s' {1..129}; } >marks.tsv
    confined refused marks.tsv "marks.tsv:1: a character has more than the limit of 256 combining marks"
    yes "$(printf 'a\tr\t%0100d' 0)" | head -n 10000 | gzip >part.gz
    yes part.gz | head -n 2000 | xargs cat >bomb.gz
    confined refused bomb.gz "bomb.gz unpacks to more than the limit of 200 times its size"
}

# Prints the texts that $1 gives to e1, e2 and 서울.
texts_in() {
    kg complex predict --model out --subject e1 --relation step1 --top 11 --known mark --json --entity-text "$1" |
        jq -r '[.predictions[] | select(.name) | .object + "=" + .name] | sort | join("|")'
}

@test "entity texts read the same however they were saved" {
    printf '서울\tstep1\te1\n' >>clean.tsv
    train clean.tsv
    printf 'e1\tSmall, round\ne2\tA "big" one; rare\n서울\t수도\n' >plain.tsv
    printf 'Glossary\n\ne3\t\n' | cat - plain.tsv >titled.tsv
    printf '\xef\xbb\xbfGlossary;\r\n;\r\nText ;ID\r\nSmall, round;e1 \r\n' >'엑셀 파일.csv'
    printf '"A ""big"" one; rare";e2\r\n수도;서울\xe3\x80\x80\r\n' >>'엑셀 파일.csv'
    printf 'e3,\re1,"Small, round"\re2,A "big" one; rare\r' >mac.csv
    printf '\xe1\x84\x89\xe1\x85\xa5\xe1\x84\x8b\xe1\x85\xae\xe1\x86\xaf,' >>mac.csv
    printf '\xe1\x84\x89\xe1\x85\xae\xe1\x84\x83\xe1\x85\xa9' >>mac.csv
    awk -F '\t' '{ print $2 "\t" $1 }' plain.tsv | gzip >Entity2ID.txt.gz
    for file in plain.tsv titled.tsv '엑셀 파일.csv' mac.csv Entity2ID.txt.gz; do
        [ "$(texts_in "$file")" = 'e1=Small, round|e2=A "big" one; rare|서울=수도' ]
    done
}

@test "an entity text is never cut or joined in silence" {
    train clean.tsv
    printf 'e1,Small, round\ne2,Big\n' >commas.csv
    printf 'e1 Small round thing\ne2 Big one\n' >spaces.txt
    for file in commas.csv spaces.txt; do
        [[ $(texts_in "$file" 2>&1) == *"$file:1: the row has "?" columns"*"a cell that holds"* ]]
    done
    printf 'e3,Plain\ne1,"Big" apple\ne2,"Small, round"\n' >stray.csv
    [[ $(texts_in stray.csv 2>&1) == *"stray.csv:2: a quote is opened and never closed"* ]]
    printf 'e1\tGENE\tBRCA1\n' >nodes.tsv
    [[ $(texts_in nodes.tsv 2>&1) == *"nodes.tsv:1: the row has 3 columns"*"--entity-columns"* ]]
}

@test "the metrics of the longest training can be read again" {
    kg complex train --data clean.tsv --out out --rank 1 --epochs 1
    jq '.epoch_losses = [range(100000) | 1 / (. + 3000)]' out/metrics.json >long.json
    mv long.json out/metrics.json
    [ "$("$EROS_BUILD/eros-kg" complex best out)" = out ]
}

@test "a text that a spreadsheet broke over lines is refused between tabs, and read between commas" {
    train clean.tsv
    printf 'e1\t"One\ntwo\nthree"\ne2\t"Open\ne3\tPlain\n' >texts.tsv
    ask=(kg complex predict --model out --subject e1 --relation step1 --entity-text texts.tsv)
    run -1 "${ask[@]}"
    [[ $output == *"texts.tsv:3: a quoted cell runs over several lines"* ]]
    printf 'e1,"One\ntwo"\ne2,Plain\n' >texts.tsv
    run -0 "${ask[@]}"
    [ "${lines[0]}" = "subject   e1  One two" ]
}

@test "a file larger than the reader's buffer loses no row" {
    ring 30000 | sed 's/$/\r/' >large.tsv
    kg complex train --data large.tsv --out out --rank 1 --epochs 1 --negatives 1 --eval-limit 5
    holds out/metrics.json '[.train_triples, .test.triples] == [144000, 5]'
    [ "$(wc -l <out/entities.txt)" = 30000 ]
}
