---@meta
-- What specs, precisions and strategies all see, beside Lua's own functions.

---One new table of several. A later one's fields win.
---@type fun(...: table?): table
merge = nil

---`pairs`, in order of key.
---@generic K, V
---@param t table<K, V>
---@return fun(): K, V
function sorted(t) end
