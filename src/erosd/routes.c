#include "erosd/routes.h"

#include "erosd/attempts/handlers.h"
#include "erosd/heartbeat.h"
#include "erosd/network/link_measure.h"
#include "erosd/network/paths.h"
#include "erosd/network/traffic.h"
#include "erosd/power/power_routes.h"
#include "erosd/reports/handlers.h"
#include "lib/stage/blob_routes.h"

const struct route controller_routes[] = {
    /* From eros-launch. */
    {"POST", "/v1/attempts", ANY_USER, handle_begin},
    {"POST", "/v1/attempts/*/verdict", ANY_USER, handle_verdict},
    {"POST", "/v1/standing", ANY_USER, handle_standing},

    /* From eros-agent. */
    {"POST", "/v1/nodes/*/heartbeat", ROOT_ONLY, handle_heartbeat},
    {"POST", "/v1/nodes/*/link", ROOT_ONLY, handle_link},
    {"POST", "/v1/nodes/*/traffic", ROOT_ONLY, handle_traffic_records},
    {"POST", "/v1/nodes/*/facts", ROOT_ONLY, handle_facts},
    {"POST", "/v1/nodes/*/report", ROOT_ONLY, handle_report},
    {"POST", "/v1/attempts/*/parts", ROOT_ONLY, handle_offer},
    {"PUT", "/v1/attempts/*/log/*/*", ROOT_ONLY, handle_log},
    {"POST", "/v1/attempts/*/notes", ROOT_ONLY, handle_note},
    {"PUT", "/v1/attempts/*/live", ROOT_ONLY, handle_live},
    {"GET", "/v1/blobs/*/*", ROOT_ONLY, handle_blob_get},
    {"PUT", "/v1/blobs/*/*/*", ROOT_UPLOADS, handle_blob_put},
    {"GET", "/v1/blobs/*/*/*", ROOT_ONLY, handle_blob_range},
    {"POST", "/v1/blobs/*/*/*", ROOT_ONLY, handle_blob_splice},
    {"POST", "/v1/checks/*", ROOT_ONLY, handle_blob_check},
    {"GET", "/v1/pieces/*", ROOT_ONLY, handle_pieces_get},
    {"GET", "/v1/list-pieces/*", ROOT_ONLY, handle_list_pieces},
    {"PUT", "/v1/pieces/*", ROOT_ONLY, handle_pieces_put},
    {"POST", "/v1/bundles", ROOT_ONLY, handle_bundle_get},
    {"PUT", "/v1/bundles", ROOT_ONLY, handle_bundle_put},

    /* From Slurm's power-saving programs. */
    {"POST", "/v1/nodes/*/resume", ANY_USER, handle_resume_hook},
    {"POST", "/v1/nodes/*/resume-fail", ANY_USER, handle_resume_fail_hook},
    {"POST", "/v1/nodes/*/suspend", ANY_USER, handle_suspend_hook},

    /* From spank/eros, inside sbatch. */
    {"POST", "/v1/folder", ANY_USER, handle_folder_stamp},

    /* From the eros command. */
    {"POST", "/v1/nodes/*/wake", ANY_USER, handle_wake},
    {"GET", "/v1/status", ANY_USER, handle_status},
    {"GET", "/v1/jobs/*", ANY_USER, handle_job},
    {"GET", "/v1/why/*", ANY_USER, handle_why},
    {"POST", "/v1/kept/*", ANY_USER, handle_kept_list},
    {"GET", "/v1/kept/*/*/*", ANY_USER, handle_kept_get},
    {"POST", "/v1/kept/*/*/*", ANY_USER, handle_kept_check},
    {"GET", "/v1/metrics", ANY_USER, handle_metrics},
    {"POST", "/v1/checkup", ANY_USER, handle_checkup},
    {"POST", "/v1/traffic", ANY_USER, handle_traffic_report},
    {"GET", "/v1/snapshot", ANY_USER, handle_snapshot},
    {"GET", "/v1/history/*", ANY_USER, handle_attempt_history},
    {"GET", "/v1/nodes/*/history/*", ANY_USER, handle_node_history},
    {"GET", "/v1/paths", ANY_USER, handle_paths},
    {"POST", "/v1/links", ROOT_ONLY, handle_measure},
    {0},
};
