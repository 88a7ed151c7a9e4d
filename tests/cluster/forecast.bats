#!/usr/bin/env bats
# The nodes' history, the forecast, and jobs that hold out. Only cmg-cv16 may be woken.

load helpers
load jobs

setup_file() {
    sandbox_up --wake --eros-conf '[node hb5u]' --eros-conf 'Wake = none' \
        --eros-conf '[cluster]' --eros-conf 'WakeTimeout = 5m'
}

setup() {
    cluster_setup
    sandbox hear cmg-cv16
    switch_on hb5u cmg-cv16
}

teardown() {
    cluster_teardown
    cancel_jobs
}

# submit_waiting DURATION [SBATCH_OPTION]...: prints the job's id.
submit_waiting() {
    write_script <<EOF
#EROS variant pair   --nodes=2
#EROS variant single --nodes=1
#EROS wait $1
echo "\$EROS_VARIANT"
EOF
    submit "${@:2}" job.sh
}

# ran_as ID VARIANT
ran_as() {
    await_job "$1" COMPLETED
    prints "$2" cat "slurm-$1.out"
}

# forecast_of QUERY [ARGUMENT]...
forecast_of() {
    as_user user1 eros forecast --json "${@:2}" | jq -r "$1"
}

# spans_of NODE QUERY
spans_of() {
    forecast_of ".timeline.nodes[0].spans | $2" --nodes "$1"
}

# is_held_out ID: erosd has answered, and still keeps it back.
is_held_out() {
    as_user user1 eros why "$1" | tr -s ' \n' ' ' | grep "holds out for pair, $2" &&
        marked "$1" waiting && job_is "$1" PENDING
}

# with_database SQL: runs it while erosd is stopped.
with_database() {
    sandbox stop eros erosd
    as_root sqlite3 -cmd '.timeout 20000' /var/lib/eros/private/state.db "$1"
    sandbox start eros erosd
    wait_until 30 as_root eros status
}

# Generates four weeks. cmg-cv16 is always on; hb5u for 8 hours a day, from 2 hours after this time.
generate_habits() {
    local offset
    offset=$(forecast_of '.weeks[0].utc_offset')
    with_database "DELETE FROM history;
        WITH RECURSIVE days(start) AS (SELECT unixepoch() - 86400 UNION ALL
            SELECT start - 86400 FROM days LIMIT 28)
        INSERT INTO history SELECT column1, start + column2, start + column3, column4, $offset
        FROM days, (VALUES ('cmg-cv16', 0, 86400, 'on'), ('hb5u', 0, 7200, 'off'),
            ('hb5u', 7200, 36000, 'on'), ('hb5u', 36000, 86400, 'off'))"
}

@test "with too little history there is no forecast, and a job does not hold out" {
    switch_off hb5u
    ran_as "$(submit_waiting 2h)" single
    run -0 as_user user1 eros forecast job.sh
    [[ $output == *'hb5u: too little history, 0 of 120 hours'*pair*'too little history'*single*now* ]]
    prints 'on off' spans_of hb5u 'map(.state)[-2:] | join(" ")'
}

@test "a job holds out for the end of a pause, even without any history" {
    on_node hb5u eros pause 1h
    wait_until 30 eros_sees hb5u owner_paused
    id=$(submit_waiting 2h)
    wait_until 30 is_held_out "$id" '.*\(59m\|1h\)'
    on_node hb5u eros resume
    ran_as "$id" pair
}

@test "the time for which erosd was killed or frozen is left out, and the rest is kept" {
    sandbox halt hb5u
    wait_until 30 prints off spans_of hb5u 'last.state'
    kill -KILL "$(sandbox pid eros erosd)"
    sandbox stop eros erosd
    killed=$EPOCHSECONDS
    sandbox on hb5u
    wait_until 5 eval '((EPOCHSECONDS > killed + 2))'
    sandbox start eros erosd
    wait_until 30 prints on spans_of hb5u 'last.state'
    prints on spans_of hb5u 'first.state'

    kill -STOP "$(sandbox pid eros erosd)"
    frozen=$EPOCHSECONDS
    wait_until 20 eval '((EPOCHSECONDS > frozen + 16))'
    kill -CONT "$(sandbox pid eros erosd)"
    wait_until 30 prints true spans_of hb5u "last.until > $frozen + 16"
    for time in $((killed + 1)) $((frozen + 8)); do
        prints 0 spans_of hb5u "map(select(.since <= $time and $time < .until)) | length"
    done
}

@test "a job holds out only while its better variant is likely in time, and gets it" {
    switch_off hb5u
    generate_habits
    patient=$(submit_waiting 4h)
    wait_until 30 is_held_out "$patient" 'which is likely within [12]h'
    prints 'true true' forecast_of '.goals[0].chances | "\(first < 0.1) \(last > 0.9)"' job.sh
    ran_as "$(submit_waiting 30m)" single
    is_held_out "$patient" 'which is likely'

    # Habits will not bring back a node that an admin has taken away.
    as_root scontrol update nodename=hb5u state=drain reason=repair
    ran_as "$patient" single
    as_root scontrol update nodename=hb5u state=resume
    wait_until 30 prints later forecast_of '.goals[0].state' job.sh

    patient=$(submit_waiting 4h)
    wait_until 30 is_held_out "$patient" 'which is likely'
    switch_on hb5u
    ran_as "$patient" pair
}

@test "the screen fits 80 columns, and the picture is well-formed whatever a reason holds" {
    generate_habits
    ran_as "$(submit_waiting 1h)" pair
    with_database "UPDATE attempts SET body = json_set(body, '$.reason',
        '</title><script>&' || char(1) || CAST(x'ff' AS TEXT))"
    run -0 as_user user1 eros forecast --svg 'my week.svg' job.sh
    [[ $output == *hb5u*cmg-cv16*'Both together'*Mon*█*Sun* ]]
    (($(LC_ALL=C.UTF-8 wc -L <<<"$output") <= 80))
    prints 0 xmllint --xpath 'count(//*[local-name() = "script"])' 'my week.svg'
    xmllint --xpath 'string(/)' 'my week.svg' | grep -F 'pair, attempt 1, completed: </title><script>&'
    run -1 as_user user1 eros forecast --nodes hb5u,nobody
    [[ $output == *"there is no node 'nobody'"* ]]
    run -2 as_user user1 eros forecast --within 30
    [[ $output == *'takes a time with its unit'* ]]
}

@test "a job holds out for a wake, but no longer than its wait, and the wake is no habit" {
    sandbox deaf cmg-cv16
    switch_off cmg-cv16
    as_user user1 eros forecast | grep 'Wakes are not counted: a job may have cmg-cv16 woken'
    id=$(submit_waiting 8s)
    ran_as "$id" single
    prints true jq ".attempts[0].started - $(date -d "$(field "$id" submittime)" +%s) >= 8" \
        <(as_user user1 eros status --job "$id" --json)

    id=$(submit_waiting 10m)
    wait_until 30 is_held_out "$id" 'whose nodes are starting'
    sandbox hear cmg-cv16
    ran_as "$id" pair
    prints 'off woken' spans_of cmg-cv16 'map(.state)[-2:] | join(" ")'
}

@test "history is bounded in age and in size" {
    with_database "DELETE FROM history;
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 25000)
        INSERT INTO history SELECT 'hb5u', unixepoch() - 60 * i - 60, unixepoch() - 60 * i, 'on', 0 FROM n;
        INSERT INTO history VALUES ('cmg-cv16', 1000, 2000, 'owner', 0)"
    wait_until 30 prints true forecast_of '.timeline.nodes[0].spans | length | . >= 20000 and . < 20010' --since 30d
    prints 0 jq '[.timeline.nodes[1].spans[] | select(.state == "owner")] | length' \
        <(as_root eros forecast --json --since 24000d)
}

@test "a user sees neither when an owner sat at a node, nor more weeks than the forecast needs" {
    time=$((EPOCHSECONDS - 9000))
    with_database "DELETE FROM history; INSERT INTO history VALUES
        ('hb5u', $((time - 9000000)), $((time - 8000000)), 'on', 0),
        ('hb5u', $time, $((time + 100)), 'off', 0),
        ('hb5u', $((time + 100)), $((time + 200)), 'owner', 0),
        ('hb5u', $((time + 200)), $((time + 300)), 'on', 0)"
    query=".timeline.nodes[0].spans | map(select(.since < $time + 300) | \"\(.state):\(.until - .since)\") | join(\" \")"
    wait_until 30 prints 'off:200 on:100' forecast_of "$query" --since 400d
    prints 'on:1000000 off:100 owner:100 on:100' jq -r "$query" <(as_root eros forecast --json --since 400d)
}

@test "PrivateData keeps others' attempts, and then the nodes' history, from a user" {
    ran_as "$(submit_waiting 1h)" pair
    echo PrivateData=jobs >>"$EROS_SANDBOX/etc/slurm/slurm.conf"
    as_root scontrol reconfigure
    attempts_for() { as_user "$1" eros forecast --json | jq '.timeline.attempts | length > 0'; }
    wait_until 30 prints false attempts_for user2
    prints true attempts_for user1
    sed -i 's/^PrivateData=jobs/&,nodes/' "$EROS_SANDBOX/etc/slurm/slurm.conf"
    as_root scontrol reconfigure
    wait_until 30 eval 'as_user user1 eros forecast 2>&1 | grep "history to root"'
    as_root eros forecast
}
