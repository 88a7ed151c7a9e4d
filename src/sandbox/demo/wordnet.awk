# Turns the part of WordNet's data.noun below the synset `root` into train.tsv, valid.tsv and
# test.tsv in the folder `out`. The format is in wndb(5WN).
#
# A line: offset, file number, type, word count in hex, (word, sense) pairs, pointer count,
# then (symbol, offset, type, words) for each pointer.

function from_hex(text) {
    return 16 * (index("0123456789abcdef", substr(text, 1, 1)) - 1) + \
        index("0123456789abcdef", substr(text, 2, 1)) - 1
}

# Adds every ancestor of `synset` to the keys of `found`.
function find_ancestors(synset, found,    list, count, i) {
    count = split(parents[synset], list, " ")
    for (i = 1; i <= count; i++) {
        found[list[i]] = 1
        find_ancestors(list[i], found)
    }
}

# A synset goes by its first word, with a number if an earlier one has the same.
function label(synset,    count) {
    if (!(synset in labels)) {
        count = ++uses[word[synset]]
        labels[synset] = word[synset] (count > 1 ? "_" count : "")
    }
    return labels[synset]
}

function write_fact(subject, relation, object, file) {
    print label(subject) "\t" relation "\t" label(object) > (out "/" file ".tsv")
}

# A parent is always trained on. Of the further ancestors, which a model can infer, one in ten is
# held back for validation and one in ten for test.
function write_facts(synset,    ancestors, list, count, i, file) {
    split("", ancestors)
    find_ancestors(synset, ancestors)
    for (i = 1; i <= kept_count; i++) {
        if (!(kept[i] in ancestors))
            continue
        file = "train"
        if (!index(parents[synset], kept[i]) && ++inferable % 5 == 0)
            file = inferable % 10 ? "valid" : "test"
        write_fact(synset, "is_a", kept[i], file)
    }
    count = split(groups[synset], list, " ")
    for (i = 1; i <= count; i++)
        write_fact(synset, "member_of", list[i], "train")
}

/^[0-9]/ {
    synset = $1 ""
    order[++synset_count] = synset
    word[synset] = $5
    first = 6 + 2 * from_hex($4)
    for (at = first; at < first + 4 * $(first - 1); at += 4) {
        if ($at == "@")
            parents[synset] = parents[synset] " " $(at + 1)
        else if ($at == "#m")
            groups[synset] = groups[synset] " " $(at + 1)
    }
}

END {
    for (n = 1; n <= synset_count; n++) {
        split("", above)
        above[order[n]] = 1
        find_ancestors(order[n], above)
        if (root in above)
            kept[++kept_count] = order[n]
    }
    for (n = 1; n <= kept_count; n++)
        write_facts(kept[n])
}
