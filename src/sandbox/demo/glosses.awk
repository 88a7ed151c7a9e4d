# Turns WordNet's nouns for food and places into train.tsv, valid.tsv, test.tsv, entity-text.tsv,
# held-back.tsv and queries.tsv in the folder `out`. The format is in wndb(5WN).
# It reads data.noun twice: first for the labels, then for the facts.

BEGIN {
    split("@ is_a @i instance_of #p part_of #m member_of %s made_of", list, " ")
    for (i = 1; i in list; i += 2)
        relations[list[i]] = list[i + 1]
}

!/^[0-9]+ (13|15) / {
    next
}

# A synset goes by its first word, with a number if an earlier one has the same.
NR == FNR {
    labels[$1 ""] = $5 (++uses[$5] > 1 ? "_" uses[$5] : "")
    text = $5 ", " substr($0, index($0, "| ") + 2)
    gsub(/_/, " ", text)
    sub(/ *(;.*)?$/, "", text)
    print labels[$1 ""] "\t" text >(out "/entity-text.tsv")
    next
}

# A pointer is a symbol, an offset, a type and four digits.
{
    for (at = 8; at < NF && $at != "|"; at++)
        if ($at in relations && ($(at + 1) "") in labels) {
            facts++
            links[subjects[facts] = labels[$1 ""]]++
            links[objects[facts] = labels[$(at + 1) ""]]++
            kinds[facts] = relations[$at]
        }
}

# A fact is held back from all three splits only if another still names each of its entities.
function file_for(subject, object) {
    if (held < 600 && links[subject] > 1 && links[object] > 1) {
        held++
        links[subject]--
        links[object]--
        return "held-back"
    }
    return ++kept % 10 ? "train" : kept % 20 ? "valid" : "test"
}

# A prime stride mixes the facts. Those held back are asked about first, and then
# one fact's subject with the next one's object, for a job that is long enough to interrupt.
END {
    for (i = 0; i < facts; i++) {
        at = i * 104729 % facts + 1
        file = file_for(subjects[at], objects[at])
        print subjects[at] "\t" kinds[at] "\t" objects[at] >(out "/" file ".tsv")
        if (file == "held-back")
            print subjects[at] "\t" objects[at] >(out "/queries.tsv")
        else
            later[kept] = at
    }
    for (i = 1; i < kept; i++)
        print subjects[later[i]] "\t" objects[later[i + 1]] >(out "/queries.tsv")
}
