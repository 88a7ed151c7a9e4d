#!/usr/bin/env bats
# Who may say what to erosd and eros-agent.

load helpers
load jobs
shopt -s extglob

setup_file() {
    sandbox_up --eros-conf '[node hb5u]' --eros-conf 'Owners = user1'
}

teardown() {
    cluster_teardown
    disperse
    cancel_jobs
}

# sign METHOD PATH BODY [MUNGE_OPTION]...
sign() {
    munge "${@:4}" --string="$1 $2 $(printf %s "$3" | sha256sum | cut -c-64)"
}

# Each server, as the host from which `send` reaches it and the source of its routes.
SERVERS=(eros:erosd hb5u:agent/main.c cmg-cv16:agent/peer_server.c)

# send METHOD PATH BODY CREDENTIAL: prints the status, then the reply.
send() {
    local daemon=("http://eros:290$2") reply
    [[ $HOSTNAME != hb5u ]] || daemon=(--unix-socket /run/eros/agent.sock "http://localhost$2")
    [[ $HOSTNAME != cmg-cv16 ]] || daemon=("http://hb5u:291$2")
    reply=$(curl -sS --noproxy '*' -m 20 -X "$1" --data-binary "$3" -H "Munge-Credential: $4" \
        -w '%{http_code}' "${daemon[@]}")
    echo "${reply: -3} ${reply%???}"
}

# request METHOD PATH BODY
request() {
    send "$@" "$(sign "$@")"
}

# inside HOST USER FUNCTION [ARGUMENT]...
inside() {
    on_node "$1" --user "$2" bash -c "$(declare -f sign send request "$3"); \"\$@\"" - "${@:3}"
}

# routes_in SOURCE: "METHOD PATH AUDIENCE" for each entry of each table of routes in the source.
# An entry that is written otherwise comes out as it is, and fails the test that reads it.
routes_in() {
    grep -rhPzo '(?s)struct route \w+\[\] = \{\K.*?(?=\{0\})' "$BATS_TEST_DIRNAME/../../src/$1" |
        tr -d '\0\n' | grep -o '{[^}]*}' | tr '*' 1 | sed 's|BUSY_ROUTE "|"/v1/busy/|' |
        sed -E 's/^\{"([A-Z]+)", *"([^"]*)", *([A-Z_]+),.*/\1 \2 \3/'
}

# routes_of SERVER: its own, and those that every server has.
routes_of() {
    routes_in "${1#*:}"
    routes_in lib/net/server.c
}

# refused_everywhere MESSAGE FUNCTION: which gets a method and a path, and runs as root.
refused_everywhere() {
    local daemon routes
    for daemon in "${SERVERS[@]}"; do
        routes=$(routes_of "$daemon")
        run -0 on_node "${daemon%:*}" bash -c "$(declare -f sign send "$2")
            while read -r method path _; do $2 \$method \$path </dev/null; done <<<'$routes'"
        prints "$(wc -l <<<"$routes")" grep -c "^403 {\"error\":\".*$1" <<<"$output"
    done
}

# Starts a job of user1's on hb5u. Sets `id` and its attempt's `key`.
start_job() {
    write_script <<'EOF'
#EROS output results
echo "$SLURM_EROS_ATTEMPT"
until [[ -e /var/tmp/gate-$SLURM_JOB_ID ]]; do sleep 0.1; done
echo real >results
EOF
    id=$(submit -w hb5u job.sh)
    wait_until 60 test -s "slurm-$id.out"
    key=$(<"slurm-$id.out")
}

# The job must have come to no harm.
finish_job() {
    on_node hb5u touch "/var/tmp/gate-$id"
    await_job "$id" COMPLETED
    prints real cat results
    prints "$key" cat "slurm-$id.out"
    prints 1 jq '.attempts | length' "eros-$id.json"
}

@test "each route in the sources is among those tested here" {
    diff <(routes_in . | sort -u) <(for daemon in "${SERVERS[@]}"; do routes_of "$daemon"; done | sort -u)
}

@test "a fresh credential for the request is accepted" {
    run -0 inside eros user1 request GET /v1/status ''
    [[ $output == '200 {"nodes":'* ]]
}

@test "every route refuses a request without a credential" {
    bare() { send "$1" "$2" '{}' ''; }
    refused_everywhere 'has no Munge-Credential header' bare
}

@test "every route refuses a replayed credential" {
    twice() {
        credential=$(sign "$1" "$2" '{}')
        send "$1" "$2" '{}' "$credential" >/dev/null
        send "$1" "$2" '{}' "$credential"
    }
    refused_everywhere 'Replayed credential' twice
}

@test "every route refuses an expired credential" {
    old=$(inside eros root sign GET /v1/status '{}' --ttl=1)
    has_expired() { as_root unmunge <<<"$old" | grep Expired; }
    wait_until 10 has_expired
    late() { send "$1" "$2" '{}' "$old"; }
    old=$old refused_everywhere 'Expired credential' late
}

@test "every route refuses a credential made for another body, path or method" {
    other_body() { send "$1" "$2" '{}' "$(sign "$1" "$2" '{"a":1}')"; }
    other_path() { send "$1" "$2" '{}' "$(sign "$1" "${2}0" '{}')"; }
    other_method() { send "$1" "$2" '{}' "$(sign HEAD "$2" '{}')"; }
    for forgery in other_body other_path other_method; do
        refused_everywhere 'made for another request' $forgery
    done
}

# What each route that is open to users answers user2, who asks about user1's job and hb5u.
# Any other must refuse, so a route is never opened by accident.
answer_to_user2() {
    case $1 in
    'eros POST /v1/attempts') echo "403 *job $id is not an #EROS job of yours*" ;;
    'eros POST /v1/attempts/1/verdict' | 'hb5u POST /v1/'@(checkpoint|script|tasks))
        echo "403 *this attempt is another user's*"
        ;;
    'eros POST /v1/standing') echo "403 *job $id is not yours*" ;;
    'eros POST /v1/folder') echo "400 *path is not a full one*" ;;
    'eros POST /v1/nodes/1/'@(resume|resume-fail|suspend)) echo '403 *only root and SlurmUser*' ;;
    'hb5u POST /v1/'@(pause|resume|terms)) echo "403 *only hb5u's owners (user1)*" ;;
    'eros POST /v1/'@(nodes/1/wake|checkup|traffic) | 'hb5u GET /v1/'@(facts|terms)) echo '200 *' ;;
    'eros GET /v1/'@(status|metrics|snapshot|paths|?(nodes/1/)history/1)) echo '200 *' ;;
    'hb5u GET /v1/status') echo '200 *' ;;
    *' GET /v1/busy/1') echo '200 {"is_busy":false}' ;;
    'eros GET /v1/'@(jobs|why)/1) echo '@(200|404) *' ;;
    'eros '@(GET|POST)' /v1/kept/1'*) echo "404 *nothing is kept of a job $id of yours*" ;;
    *) echo '403 {"error":"only root may use this route"}' ;;
    esac
}

@test "a user cannot forge a heartbeat, a report or a result, read stored files or touch an attempt" {
    start_job
    body='{"node":"hb5u","state":"off","boot_id":"forged","reason":"forged","wait_status":0,'
    body+="\"launcher\":\"x\",\"job_id\":$id,\"attempt\":\"$key\"}"
    for daemon in "${SERVERS[@]}"; do
        host=${daemon%:*}
        while read -ru 4 method path _; do
            expected=$(answer_to_user2 "$host $method $path")
            path=${path/nodes\/1/nodes/hb5u}
            path=${path/kept\/1/kept/$id}
            run -0 inside "$host" user2 request "$method" "${path/attempts\/1/attempts/$key}" "$body"
            # shellcheck disable=SC2053
            [[ $output == $expected ]] || { echo "$method $path" && false; }
        done 4<<<"$(routes_of "$daemon")"
    done
    finish_job
}

@test "a job's kept files open no other file of the store to its user" {
    printf input >data
    write_script <<<$'#EROS input data\nprintf saved >"$EROS_CHECKPOINT_DIR/step"; eros checkpoint; sleep 600'
    job=$(submit -w hb5u job.sh)
    manifest_at_home() {
        inside eros user1 request POST "/v1/kept/$job" '{}' | cut -c5- |
            jq -er '.items[] | select(.is_home) | .parts[0].manifest'
    }
    wait_until 60 manifest_at_home
    manifest=$(manifest_at_home)
    saved=$(printf saved | sha256sum | cut -c-64)
    other=$(sha256sum <data | cut -c-64)
    prints '200 input' inside eros root request GET "/v1/blobs/$other/0" ''
    prints '200 saved' inside eros user1 request GET "/v1/kept/$job/$manifest/$saved" ''
    for method in GET POST; do
        run -0 inside eros user1 request $method "/v1/kept/$job/$manifest/$other" '{}'
        [[ $output == "403 "*"not among the job's"* ]]
        run -0 inside eros user1 request $method "/v1/kept/$job/$other/$other" '{}'
        [[ $output == '410 '* ]]
        run -0 inside eros user2 request $method "/v1/kept/$job/$manifest/$saved" '{}'
        [[ $output == '404 '* ]]
    done
}

@test "erosd says nothing of a folder that the user could not open" {
    as_user user1 mkdir -p private/inner
    as_user user1 chmod 700 private
    body="{\"path\":\"$PWD/private/inner\"}"
    run -0 inside eros user1 request POST /v1/folder "$body"
    [[ $output == '200 {"exists":true,'* ]]
    prints '200 {"exists":false,"inode":0,"changed_ns":0}' inside eros user2 request POST /v1/folder "$body"
}

@test "the socket that builds a job's view answers nobody but the job's user" {
    command -v python3 || skip 'this needs python3'
    write_script <<<$'#EROS variant only\npwd'
    job=$(submit --hold -w hb5u job.sh)
    sandbox stop eros erosd # for which the launcher waits, before it connects
    as_user user1 scontrol release "$job"
    socket_name() {
        on_node hb5u sh -c "grep -slzx SLURM_JOB_ID=$job /proc/[0-9]*/environ | xargs -r cat" |
            tr '\0' '\n' | grep -aoPm1 '^SLURM_EROS_VIEW=\K.+'
    }
    wait_until 60 socket_name
    prints "b''" on_node hb5u --user user2 /usr/bin/python3 -c "if True:
        import socket
        view = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        view.connect(chr(0) + '$(socket_name)')
        print(view.recv(100))"
    sandbox start eros erosd
    await_job "$job" COMPLETED
    prints "$PWD" cat "slurm-$job.out"
}

@test "a user cannot begin attempts of their own job in a flood" {
    flood() {
        for i in {1..20}; do
            request POST /v1/attempts "{\"job_id\":$1,\"node\":\"hb5u\",\"launcher\":\"x$i\"}"
        done
    }
    start_job
    run -0 inside eros user1 flood "$id"
    [[ $output == *'503 {"error":"the attempt before has not ended yet'* ]]
}

@test "even root on a node cannot deliver a file outside the declared outputs" {
    offer_folder() {
        manifest="{\"version\":1,\"entries\":[{\"path\":\"$2\",\"mode\":493}]}"
        digest=$(printf %s "$manifest" | sha256sum | cut -c-64)
        blob=/v1/blobs/$digest/${#manifest}/0
        send PUT "$blob" "$manifest" "$(sign PUT "$blob" '')" >/dev/null
        part="{\"kind\":1,\"attempt\":1,\"rank\":1,\"manifest\":\"$digest\"}"
        request POST /v1/nodes/cmg-cv16/report >/dev/null \
            "{\"protocol\":2,\"boot_id\":\"$digest\",\"attempts\":[{\"key\":\"$1\",\"parts\":[$part]}]}"
        request POST "/v1/attempts/$1/parts" "$part"
    }
    start_job
    sandbox stop cmg-cv16 eros-agent # which would soon report that it has no such part
    for path in ../up /etc/new results/../../up; do
        prints "400 {\"error\":\"the path '$path' leaves its folder\"}" \
            inside eros root offer_folder "$key" $path
    done
    prints '400 {"error":"results2 is not a declared output"}' \
        inside eros root offer_folder "$key" results2
    sandbox start cmg-cv16 eros-agent
    finish_job
}

@test "a user cannot forge the variant in AdminComment" {
    write_script <<<$'#EROS variant real\ntrue'
    ours=$(submit --hold job.sh)
    plain=$(submit --hold --comment=eros:variant=forged --wrap true)
    for id in "$ours" "$plain"; do
        run -1 as_user user1 scontrol update "job=$id" AdminComment=eros:variant=forged
        [[ $output == *'Access/permission denied'* ]]
    done
    marked "$ours" variant=real
    wait_until 30 prints plain status_of ".jobs[] | select(.id == \"$plain\") | .kind + .variant"
    prints "$ours" status_of '.jobs[] | select(.kind == "eros") | .id'
}

@test "a plain job with a record copied from one of ours is not taken for ours" {
    write_script <<<$'#EROS variant real\necho ran'
    as_user user1 scontrol write batch_script "$(submit --hold job.sh)" copied.sh
    sed -i '/^#EROS/d' copied.sh
    id=$(submit -w hb5u -D / -o /var/tmp/forged.log copied.sh)
    await_job "$id" FAILED
    prints "eros-launch: job $id is not an #EROS job of yours" on_node hb5u cat /var/tmp/forged.log
}

@test "a reply that root did not sign is not believed" {
    command -v python3 || skip 'the impostor needs python3'
    mkdir v1 && echo '{"nodes":[],"jobs":[]}' >v1/status
    printf '[cluster]\nController = 127.0.0.1\nPort = 7000\n' >eros.conf
    as_user user1 timeout 60 python3 -m http.server --bind 127.0.0.1 7000 &>/dev/null 3>&- &
    wait_until 30 as_root curl -sf --noproxy '*' http://127.0.0.1:7000/v1/status
    EROS_CONF=eros.conf run -1 as_user user1 eros status
    [[ $output == *'(HTTP 200) is not signed by root'* ]]
    # Nor is a long one parsed, which could take 300 times its size.
    printf '{"error":"parsed"%10000s}' '' >v1/status
    EROS_CONF=eros.conf run -1 as_user user1 eros status
    [[ $output == *'is not signed by root'* && $output != *parsed* ]]
}

@test "an agent that hears only the unsigned 'no news' soon asks for a signature" {
    command -v python3 || skip 'the impostor needs python3'
    cat >impostor.py <<'EOF'
import hashlib, http.server, subprocess
class Impostor(http.server.BaseHTTPRequestHandler):
    first = b'{"protocol":2,"orders_version":1}'
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        body, Impostor.first = Impostor.first, b""
        self.send_response(200 if body else 204)
        if body:
            asked, told = (hashlib.sha256(text).hexdigest() for text in (self.headers["Munge-Credential"].encode(), body))
            self.send_header("Munge-Credential", subprocess.getoutput(f"munge -s 'reply {asked} 200 {told}'"))
        self.end_headers()
        self.wfile.write(body)
http.server.HTTPServer(("127.0.0.1", 7001), Impostor).serve_forever()
EOF
    printf '[cluster]\nController = 127.0.0.1\nPort = 7001\n[relay pi]\n' >eros.conf
    as_root timeout 30 python3 impostor.py &>/dev/null 3>&- &
    EROS_CONF=eros.conf as_root timeout 30 eros-agent --node pi &>agent.log 3>&- &
    wait_until 30 grep -F '(HTTP 204) is not signed by root' agent.log
}

@test "root's signature on a reply gives its reader none of root's rights" {
    reuse_reply() {
        local signature
        signature=$(curl -sS --noproxy '*' -o /dev/null -w '%header{munge-credential}' \
            -H "Munge-Credential: $(sign GET /v1/status '')" http://eros:290/v1/status)
        curl -sS --noproxy '*' -m 5 -X PUT -H "Munge-Credential: $signature" \
            -H 'Content-Length: 4000000' http://eros:290/v1/bundles
    }
    prints '{"error":"the credential was made for another request"}' inside eros user1 reuse_reply
}

# crowd ARGUMENT...: user2 holds connections open from hb5u, until the case ends.
crowd() {
    install "$EROS_BUILD/tests/cluster/crowd" "$EROS_SANDBOX/hb5u/var/tmp"
    crowds+=("$(on_node hb5u --user user2 prlimit --nofile=4000 /var/tmp/crowd "$@" 3>&-)")
}

disperse() {
    ((${#crowds[@]} == 0)) || on_node hb5u kill "${crowds[@]}"
    crowds=()
}

# has_few_threads HOST DAEMON
has_few_threads() {
    (($(awk '/^Threads/ { print $2 }' "/proc/$(sandbox pid "$@")/status") < 600))
}

@test "idle connections keep out neither a node nor its owner, and cost few threads" {
    crowd eros 2500
    crowd /run/eros/agent.sock 2500
    on_node hb5u --user user1 eros status --cluster
    on_node hb5u --user user1 eros resume
    wait_until 10 has_few_threads eros erosd
    wait_until 10 has_few_threads hb5u eros-agent
    start_job
    finish_job
}

@test "a user's requests have limits of number, size and memory, which bind nobody else" {
    too_much='503 {"error":"you have too many requests under way; try again"}'
    run -0 inside eros user1 request POST /v1/traffic "$(printf %65537s '')"
    [[ $output == '400 {"error":"the body is over the limit of 65536 bytes"}' ]]
    crowd eros 600 /v1/traffic 1
    prints "$too_much" inside eros user2 request GET /v1/status ''
    wait_until 10 has_few_threads eros erosd
    as_user user1 eros status
    disperse
    wait_until 10 as_user user2 eros status
    crowd eros 4 /v1/traffic 65536
    prints "$too_much" inside eros user2 request GET /v1/status ''
}

@test "the daemons refuse a folder that users could write to or replace" {
    mkdir -m 755 own # in user1's folder
    refuses() {
        printf '[cluster]\nController = eros\n%s = %s\n[node eros]\n' "$2" "$3" >eros.conf
        EROS_CONF=eros.conf run -1 as_root timeout 10 "$1"
        [[ $output == *"$2 $3 is refused: $4"*'give it to root'* ]]
    }
    refuses erosd StateDir "$PWD/own" "$PWD belongs to user"
    refuses eros-agent ScratchDir "$PWD/own" "$PWD belongs to user"
    refuses eros-agent RunDir /var/tmp 'users can write to /var/tmp'
    prints '' ls own
}

@test "no user can listen on a daemon's port" {
    command -v python3 || skip 'this needs python3'
    for daemon in eros:erosd hb5u:eros-agent; do
        host=${daemon%:*}
        port=$(on_node "$host" ss -Hltnp | grep -F "\"${daemon#*:}\"" | grep -oPm1 ':\K\d+(?= )')
        # On another address, where the port is free as it is while the daemon is down.
        run -1 on_node "$host" --user user2 /usr/bin/python3 -c \
            "import socket; socket.create_server(('127.0.0.1', $port))"
        [[ $output == *'Permission denied'* ]]
    done
}

@test "no user can take the name of another's log" {
    write_script <<<$'#EROS variant only\necho mine'
    id=$(submit --hold -w hb5u job.sh)
    log=$(as_user user2 scontrol show job "$id" | grep -oP 'StdOut=\K.*')
    run -1 on_node hb5u --user user2 touch "${log/\%j/$id}"
    [[ $output == *'Permission denied' ]]
    as_user user1 scontrol release "$id"
    await_job "$id" COMPLETED
    prints mine cat "slurm-$id.out"
}

# unlist USER: as if cmg-cv16 knew them only from a directory service. Sets $own.
unlist() {
    own=/var/spool/eros/inboxes/$(as_root id -u "$1")
    on_node cmg-cv16 sh -c "rm -r $own && ln -sfn ../../inbox ${own%/*}/after-${own##*/}/inbox"
}

@test "nor that of a user whom the node did not list, while their first job waits" {
    unlist user2
    write_script <<<$'#EROS variant only\ntrue'
    id=$(as_user user2 sbatch --parsable --hold job.sh)
    log=$(as_user user1 scontrol show job "$id" | grep -oP 'StdOut=\K.*')
    wait_until 30 prints "$own" on_node cmg-cv16 realpath "${log%/*}"
    run -1 on_node cmg-cv16 --user user1 touch "${log/\%j/$id}"
    as_user user2 scancel "$id"
}

@test "a user whom the node did not list has an inbox after their first job" {
    unlist user1
    write_script <<<$'#EROS variant only\necho out; echo err >&2'
    id=$(submit --wait -w cmg-cv16 -e err job.sh)
    prints $'out\nerr' cat "slurm-$id.out" err
    prints user1 on_node cmg-cv16 stat -c %U "$own"
}

@test "and that job is launched again if its log cannot be made in the shared inbox" {
    unlist user1
    on_node cmg-cv16 chmod 700 /var/spool/eros/inbox
    write_script <<<$'#EROS variant only\necho out'
    id=$(submit -w cmg-cv16 job.sh)
    wait_until 60 grep -sx out "slurm-$id.out"
    on_node cmg-cv16 chmod 1733 /var/spool/eros/inbox
    await_job "$id" COMPLETED
}

@test "a job does not start where its user id is someone else's" {
    sed 's/^user1:/owner:/' "$EROS_SANDBOX/etc/passwd" >"$EROS_SANDBOX/cmg-cv16/var/tmp/passwd"
    on_node cmg-cv16 mount --bind /var/tmp/passwd /etc/passwd
    write_script <<<$'#EROS variant only\ntouch /var/tmp/ran'
    id=$(submit -w cmg-cv16 job.sh)
    wait_until 60 grep -E "cmg-cv16: .*user1's user id [0-9]+ is owner's on this node" "slurm-$id.out"
    as_user user1 scancel "$id"
    on_node cmg-cv16 umount /etc/passwd
    on_node cmg-cv16 test ! -e /var/tmp/ran
}
