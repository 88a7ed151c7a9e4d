# shellcheck shell=bash
# Who is at a node's own screen.

# sit_down NODE CLASS: a new session of user2's, in the files that logind keeps for libsystemd.
sit_down() {
    on_node "$1" sh -c "mkdir -p /run/systemd/seats /run/systemd/sessions
        echo CLASS=$2 >/run/systemd/sessions/$BATS_TEST_NUMBER$2
        printf '%s\n' ACTIVE=$BATS_TEST_NUMBER$2 ACTIVE_UID=\$(id -u user2) >/run/systemd/seat
        mv /run/systemd/seat /run/systemd/seats/seat0"
}
