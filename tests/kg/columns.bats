#!/usr/bin/env bats
# Columns are placed by the option, the header or their order, and a file that leaves doubt is refused.

load helpers
load text_helpers

FORM='--columns subject=A,relation=B,object=C[,time=D]'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ring 20 >clean.tsv
    kg complex train --data clean.tsv --out model --rank 2 --epochs 1
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR"/{clean.tsv,model} .
}

train() {
    kg complex train --out out --rank 2 --epochs 1 --data "$@"
}

# table HEADER ROW: prints the ring as CSV. In ROW, S, R and O stand for a triple and N for its number.
table() {
    [[ -z $1 ]] || echo "$1"
    awk -v form="$2" '{ row = form; gsub("S", $1, row); gsub("R", $2, row); gsub("O", $3, row)
        gsub("N", NR - 1, row); print row }' clean.tsv
}

# reads_as_clean FILE [OPTION]...
reads_as_clean() {
    train "$@"
    [ "$(jq .data out/metrics.json)" = "$(jq .data model/metrics.json)" ]
}

# refused MESSAGE FILE [OPTION]...
refused() {
    run ! train "${@:2}"
    [[ $output == *"$1"* ]]
}

@test "the log shows the first triple, and the columns that are not read" {
    table Note,Tail,Head,Predicate,Year x,O,S,R,2N >dated.csv
    run -0 train dated.csv
    [[ ${lines[0]} == *"dated.csv begins with subject 'e0', relation 'step1', object 'e1', time 20; columns not read: 1 'Note'" ]]
}

@test "a heading with other meanings is in doubt beside a column that is left over" {
    table drug,relation,target,source S,R,O,db >provenance.csv
    refused "provenance.csv:1: 'source' may be the subject, but column 1 is left over" provenance.csv
    [[ $output == *"1 'drug', 2 'relation', 3 'target', 4 'source'"*"$FORM" ]]
    reads_as_clean provenance.csv --columns subject=drug,relation=relation,object=target
    table subject,relation,disease,target S,R,O,x >target.csv
    refused "'target' may be the object, but column 3 is left over" target.csv
    table Source,Target,Type,Kind S,O,Directed,R >type.csv
    refused "'Type' may be the relation, but column 4 is left over" type.csv
    table source,target,relation,weight S,O,R,1 >weighted.csv
    reads_as_clean weighted.csv
    table From,To,Type S,O,R >exact.csv
    reads_as_clean exact.csv
}

@test "two headings that fit one role are refused" {
    table Source,Target,Type,Label,Weight S,O,Directed,R,1 >gephi.csv
    refused "columns 3 and 4 could both be the relation" gephi.csv
    reads_as_clean gephi.csv --columns ' Subject = source, relation=LABEL, object=2'
    table head,relation,tail,year,date S,R,O,2000,2000-01-01 >times.csv
    refused "columns 4 and 5 could both be the time" times.csv
    table a,b,c,c S,R,O,x >twice.csv
    refused "columns 3 and 4 could both be the object" twice.csv --columns subject=a,relation=b,object=c
}

@test "a wide export is refused with its headings, and read by heading or number" {
    table ID,PREDICATE,x_id,x_name,y_id,y_name N,R,1,S,2,O >wide.csv
    refused "1 'ID', 2 'PREDICATE', 3 'x_id', 4 'x_name', 5 'y_id', 6 'y_name'" wide.csv
    [[ $output == *"$FORM" ]]
    reads_as_clean wide.csv --columns subject=x_name,relation=predicate,object=y_name
    reads_as_clean wide.csv --columns subject=4,relation=2,object=6
    sed '1i An export, with a title\n' wide.csv >titled.csv
    reads_as_clean titled.csv --columns subject=x_name,relation=2,object=y_name
    refused "titled.csv:3: the header has no column called z. Its columns are 1 'ID'" titled.csv \
        --columns subject=x_name,relation=2,object=z
    refused "there is no column 7" wide.csv --columns subject=4,relation=2,object=6,time=7
    sed -i '9s/^/a,/' wide.csv
    refused "wide.csv:9: the row has 7 columns, and the first has 6" wide.csv --columns subject=4,relation=2,object=6
    table source,metaedge,target S,R,O >metaedge.csv
    refused "no column called relation. Its columns are 1 'source', 2 'metaedge'" metaedge.csv
    reads_as_clean metaedge.csv --columns subject=1,relation=2,object=3
}

@test "with numbers, the user can say whether there is a header" {
    table 약물,작용,유전자 S,R,O >korean.csv
    reads_as_clean korean.csv --columns subject=1,relation=2,object=3,header=yes
    reads_as_clean korean.csv --columns subject=약물,relation=작용,object=유전자
    table '' head,S,R,O >bare.csv
    reads_as_clean bare.csv --columns subject=2,relation=3,object=4,header=no
}

@test "a mistake in the option is named" {
    while IFS='|' read -r option message; do
        run -2 train clean.tsv --columns "$option"
        [[ $output == *"--columns takes subject=A"*"$message" ]]
    done <<'END'
subject=1,object=3|relation is missing
subject=1,verb=2,object=3|'verb' is not a role
subject=1,relation=2,object=0|a number from 1 to 256
subject=1,relation=1,object=3|column 1 cannot be both subject and relation
subject=1,subject=2|'subject' is given twice
END
}

@test "pandas' index is passed over" {
    table ,source,type,target N,S,R,O >named.csv
    reads_as_clean named.csv
    table ,0,1,2 N,S,R,O >numbered.csv
    reads_as_clean numbered.csv
    printf '120,0,1,2\n' >>numbered.csv
    train numbered.csv
    grep -qx 1 out/relations.txt
}

@test "OpenKE's order is named, and read when it is asked for" {
    { wc -l <clean.tsv && table '' 'S O R'; } >counted.txt
    table '' 'S O R' >train2id.txt
    for file in counted.txt train2id.txt; do
        refused "OpenKE, whose order is subject, object, relation" $file
        reads_as_clean $file --columns "${output##*--columns }"
    done
    mkdir openke
    for split in train valid test; do cp counted.txt openke/${split}2id.txt; done
    train openke --columns subject=1,object=2,relation=3
    cmp out/relations.txt model/relations.txt
    printf '2\nApple\te1\nPear\te2\n' >entity2id.txt
    [ "$(name_of_e1 entity2id.txt)" = Apple ]
}

@test "a column that says true or false is not a time" {
    mkdir labelled
    table '' S,R,O,1 >labelled/train.csv
    table '' O,R,S,-1 | tee labelled/valid.csv >labelled/test.csv
    refused "column 4 holds only 1, 0 or -1" labelled
    train labelled --columns subject=1,relation=2,object=3,time=4
    cp clean.tsv labelled/train.csv
    refused "valid.csv:1: this triple has a number for its time in column 4, and the first has no time" labelled
    table '' S,R,O,true >words.csv
    refused "4 'true'. Name them" words.csv
    table head,relation,tail,label S,R,O,-1 >headed.csv
    refused "columns 2 and 4 could both be the relation" headed.csv
}

@test "a month is its first day" {
    for form in %s-03-01 %s-03 %s/3 'March %s' '%s년 3월'; do
        awk -v form="$form" '{ printf "%s\t" form "\n", $0, 2001 + NR % 9 }' clean.tsv >dated.tsv
        run -0 train dated.tsv
        [[ $output == *"time 2002-03-01"*"test from 2009-03-01"* ]]
    done
}

@test "rows without a time are refused, or skipped and counted" {
    table head,relation,tail,year S,R,O,2N | sed '2s/[^,]*$//; 9s/[^,]*$/NA/' >gaps.csv
    refused "gaps.csv:3: this triple has a number for its time in column 4, and the first has no time; --skip-undated" gaps.csv
    run -0 train gaps.csv --skip-undated
    [[ $output == *"rows without a time are skipped: 2"* ]]
    holds out/metrics.json '.train_triples + .valid.triples + .test.triples == 118'
    kg complex eval --model out --data gaps.csv
}

name_of_e1() {
    kg complex predict --model model --subject e1 --relation step1 --entity-text "$@" | sed -n 's/^subject *e1 *//p'
}

@test "a file of texts with two columns of labels is refused, and read by its option" {
    printf 'node_index,node_id,node_name\ne1,e2,Right\ne2,e1,Wrong\n' >nodes.csv
    [[ $(name_of_e1 nodes.csv 2>&1) == *"columns 1 and 2 could both be the label"*"--entity-columns label=A,text=B" ]]
    [ "$(name_of_e1 nodes.csv --entity-columns label=node_index,text=3)" = Right ]
    printf 'node_id,node_domain,node_name,node_domain_id,description\ne1,GENE,Right,0,Long\n' >nodes.csv
    [ "$(name_of_e1 nodes.csv)" = Right ]
    printf 'E2,,Other\n' >>nodes.csv
    [[ $(name_of_e1 nodes.csv 2>&1) == *"no text for 19 of 20 labels"*"such as 'E2'"* ]]
    printf 'node_id,node_domain\ne1,GENE\n' >nodes.csv
    [[ $(name_of_e1 nodes.csv 2>&1) == *"the header has no column called text"* ]]
    printf 'step1\tx\tNext\n' >relations.tsv
    ask=(kg complex predict --model model --subject e1 --relation step1 --relation-text relations.tsv)
    run -1 "${ask[@]}"
    [[ $output == *"--relation-columns label=A,text=B" ]]
    run -0 "${ask[@]}" --relation-columns label=1,text=3
    [[ $output == *"step1  Next"* ]]
}

@test "a file of queries is placed by the same rules" {
    ask=(kg complex predict --model model --top 1 --known mark --queries queries.csv)
    printf 'drug,target,source\ne1,e2,e3\n' >queries.csv
    run -1 "${ask[@]}"
    [[ $output == *"column 1 is left over"*"--query-columns subject=A,object=B" ]]
    [ "$("${ask[@]}" --query-columns subject=drug,object=target | cut -f 2,4 | xargs)" = "subject object e1 e2" ]
    printf 'source,relation,target\ne1,step1,e2\n' >queries.csv
    [ "$("${ask[@]}" | cut -f 2,4 | xargs)" = "subject object e1 e2" ]
}

@test "later commands read the data as training did" {
    make_text_inputs
    awk 'BEGIN { print "b,a,c,d,e" } { print $3 "," $1 "," $2 "," 2000 + NR % 9 "," (NR % 2 ? "x" : "y") }' graph.tsv >odd.csv
    sed 's/^/x\t/' texts.tsv >odd-texts.tsv
    how=(--data odd.csv --columns 'subject=a,relation=c,object=b,time=d,subject_domain=e,object_domain=e' --test-from 2006)
    run -0 kg graph train "${how[@]}" --out graph --width 32 --epochs 1
    [[ $output == *"time 2001, domains 'x' and 'x'"* ]]
    kg complex train "${how[@]}" --out complex --rank 2 --epochs 1
    text=(--base base --graph graph --entity-text odd-texts.tsv --data odd.csv --eval-limit 4)
    kg text train "${text[@]}" --entity-columns label=2,text=3 --out text --pairs 4 --epochs 1
    kg text eval "${text[@]}" --model text --json >text.json
    for kind in graph complex; do
        kg $kind eval --model $kind --data odd.csv --json >$kind.json
    done
    for kind in graph complex text; do
        [ "$(jq -c .data,.test $kind.json)" = "$(jq -c .data,.test $kind/metrics.json)" ]
    done
    kg complex predict --model complex --data odd.csv --subject e1 --relation r1
}

@test "N-Triples is read by its grammar, from a file or a pipe" {
    table '# a comment' '<http://x.org/S> <http://x.org/R> <http://x.org/O> .' >ring.nt
    cat >>ring.nt <<'END'

<http://x.org/\u0065\U00000031>	<http://x.org/step1>  <http://x.org/cafe\u0301#a,b>. # a comment
_:a.1<http://x.org/step1>_:서울.
<http://x.org/e1> <http://x.org/name> "a \"b\" . # <c>\n"@en-GB .
<http://x.org/e1> <http://x.org/size> "1"^^<http://www.w3.org/2001/XMLSchema#integer> .
END
    run -0 train ring.nt
    [[ $output == *"subject 'http://x.org/e0'"*"a literal, not an entity, are skipped: 2"* ]]
    [ "$(grep -v '/e[0-9]*$' out/entities.txt | xargs)" = '_:a.1 _:서울 http://x.org/café#a,b' ]
    [ "$(cat out/entities.txt out/relations.txt | wc -l)" = 29 ]
    cp out/metrics.json model
    reads_as_clean <(sed 's/$/\r/' ring.nt | gzip)
}

@test "what is not N-Triples is refused with its line" {
    while IFS='|' read -r line message; do
        printf '\n%s\n' "$line" >bad.nt
        refused "bad.nt:2: this is not N-Triples: $message" bad.nt
    done <<'END'
@prefix x: <x:> .|the subject is missing
<s> <x:p> <x:o> .|an IRI must begin with a scheme
<x:a b> <x:p> <x:o> .|an IRI may not hold U+0020
<x:\u000A> <x:p> <x:o> .|an IRI may not hold U+000A
<x:\uD800> <x:p> <x:o> .|an IRI may not hold U+D800
<x:\u00> <x:p> <x:o> .|\u needs 4 hexadecimal digits
<x:s> _:p <x:o> .|the predicate is missing
<x:s> <x:p> <x:o|an IRI has no closing
<x:s> <x:p> _:-o .|a blank node has no name
<x:s> <x:p> "o .|a literal has no closing quote
<x:s> <x:p> "\z" .|a backslash begins no known escape
<x:s> <x:p> "o"@1 .|a language tag
<x:s> <x:p> <x:o>|the object must be followed by a full stop
<x:s> <x:p> <x:o> <x:graph> .|the object must be followed by a full stop
END
    confined refused ":2: the line is longer than the limit" <(printf '<x:s> <x:p> <x:o> .\n<x:' && tr '\0' x </dev/zero)
}
