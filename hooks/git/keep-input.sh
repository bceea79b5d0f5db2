# Git sends its input once, and every reader needs all of it.
refcoord_input=$(cat)
refcoord_rewind() {
    [ -z "$refcoord_input" ] || exec <<REFCOORD
$refcoord_input
REFCOORD
}
