@ local function describe(options)
@   for _, option in ipairs(options) do
.TP
${option.letter and "\\fB\\-" .. option.letter .. "\\fR, " or ""}\fB${roff("--" .. option.name)}\fR${option.value and " \\fI" .. roff(option.value) .. "\\fR" or ""}
${roff(option.help)}
@   end
@ end
@ local function show(examples)
@   for _, example in ipairs(examples or {}) do
.PP
${roff(example.purpose)}:
.RS
.B ${roff(example.line)}
.RE
@   end
@ end
.TH HONE 1 "" "Hone ${VERSION}" "User Commands"
.nh
.ad l
.SH NAME
hone \- generate OpenCL kernels from specs, and find the fastest on each device
.SH SYNOPSIS
.B hone
.IR COMMAND " [" OPTIONS ]
.br
.B hone \-\-version
.SH DESCRIPTION
${roff(introduction)}
@ show(first_steps)
.PP
A
.I KERNEL
is one of those that are shipped, or a file.
Results go to standard output, and progress to standard error.
Every command takes these options:
@ describe(universal)
.SH COMMANDS
@ for _, command in ipairs(commands) do
.SS "hone ${command.name}${command.operand and " " .. roff(command.operand) or ""}"
${roff(command.summary)}.
@   show(command.examples)
@   describe(command.options)
@ end
@ for _, section in ipairs { "kernels", "precisions", "strategies" } do
.SH ${section:upper()}
@   for _, each in ipairs(shipped[section]) do
.TP
.B ${roff(each.name)}
${roff(each.description)}
@   end
@ end
.SH ENVIRONMENT
.TP
.B HONE_HOME
The folder of the store, the bundles and the program cache.
Without it, they are in
.I hone
under
.B XDG_DATA_HOME
and
.BR XDG_CACHE_HOME ,
or else under
.I ~/.local/share
and
.IR ~/.cache .
.TP
.B HONE_LOCK_DIR
The folder of the locks through which tuners take turns on a device; by default
.IR /dev/shm .
.TP
.B HONE_ENERGY_COUNTER
A file that holds the microjoules which the device has used, for
.BR "hone tune \-\-objective energy_mj" .
.TP
.B HONE_TRACE
A file in which the library lists a program's calls, for
.BR "hone tune \-\-workload" .
.TP
.B HONE_CHECK
With 1, the library compares each new variant with the fallback on a program's own data, and refuses overlapping arguments.
.TP
.B HONE_PROBES
With
.BR basic ,
a winner is checked only up to its own sizes and on mild data.
.TP
.B HONE_OCLGRIND
The Oclgrind program that winners run under, or empty for none. By default it is looked for on PATH.
.SH EXIT STATUS
0 if the command is done, 1 if it failed, and 2 for bad usage.
.SH SEE ALSO
The manual, which is installed in
.IR share/doc/hone .
