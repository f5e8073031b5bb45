# Bash's completion for hone ${VERSION}. Where it has nothing to offer, bash offers files.
@ local named = { precision = names_of(shipped.precisions), strategy = names_of(shipped.strategies) }
_hone() {
    local command=$${COMP_WORDS[1]} typed=$2 previous=$3 words=
    test "$COMP_CWORD" -gt 1 || command=help
    # Bash breaks --option=value into three words.
    test "$previous" != = || previous=$${COMP_WORDS[COMP_CWORD - 2]}
    case $command:$previous:$typed in
    help:*) words="${names_of(commands)} help --help --version" ;;
@ for _, command in ipairs(commands) do
@   local flags = {}
@   for _, options in ipairs { command.options, universal } do
@     for _, option in ipairs(options) do
@       local flag = "--" .. option.name
@       flags[#flags + 1] = flag
@       if option.value then
@         local short = option.letter and (" | %s:-%s:*"):format(command.name, option.letter) or ""
    ${command.name}:${flag}:*${short}) words="${named[option.name] or table.concat(option.choices or {}, " ")}" ;;
@       end
@     end
@   end
    ${command.name}:*:-*) words="${table.concat(flags, " ")}" ;;
@   if (command.operand or ""):find("KERNEL") then
    ${command.name}:*) words="${names_of(shipped.kernels)}${command.operand:find("|all") and " all" or ""}" ;;
@   end
@ end
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}
complete -o default -F _hone hone
