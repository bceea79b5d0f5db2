# Only exit code 3 is a refusal: a broken or removed refcoord blocks nothing.
(
    [ -z "${REFCOORD_OWN_COMMIT-}" ] || [ @EVENT@ = pre-push ] || exit 0
    set -- @EVENT@ "$@"
    launcher="${XDG_CONFIG_HOME:-${HOME-}/.config}/refcoord/launcher"
    [ -r "$launcher" ] && . "$launcher"
    command -v refcoord-hook >/dev/null && exec refcoord-hook "$@"
) || [ $? -ne 3 ] || exit 1
# `refcoord doctor` must not set off anybody else's hook.
[ -z "${REFCOORD_PROBE-}" ] || exit 1
