# Run the hook that git would run without refcoord's own core.hooksPath.
(
    folder="${0%/refcoord/forwarding-hooks/*}/hooks"
    while IFS= read -r setting; do
        case $setting in
            */refcoord/forwarding-hooks) ;;
            *) folder=$setting ;;
        esac
    done <<REFCOORD
$(git config --type=path --get-all core.hooksPath)
REFCOORD
    [ ! -x "$folder/@EVENT@" ] || exec "$folder/@EVENT@" "$@"
) || exit
