-- For copies of the xgemm.lua of Hone 0.1, which do not list xgemv_batched among their calls.
return include "xgemm/gemv.lua" { takes_batches = false }
