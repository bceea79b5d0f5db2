# Written by `refcoord init` and sourced by hooks. Falls through if that installation is gone.
if [ -x {interpreter} ] && [ -f {package} ]; then
    exec {interpreter} {arguments} "$@"
fi
