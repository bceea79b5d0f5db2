# Written by `refcoord init` and sourced by hooks. Falls through if that installation is gone.
if [ -x {interpreter} ] && [ -f {package} ]; then
    [ $# = 0 ] || exec {interpreter} {arguments} "$@"
    # Some coding clients take any failure for a refusal, so a broken one falls through too.
    {interpreter} {arguments} && exit
fi
