-- Small operations on lists and maps. Maps are always walked in sorted order, so output is reproducible.
local collections = {}

---@param map table
---@return any[]
function collections.keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    if type(a) == "boolean" then return b and not a end
    return a < b
  end)
  return keys
end

---Like `pairs`, in the order of the keys.
---@generic K, V
---@param map table<K, V>
---@return fun(): K, V
function collections.sorted(map)
  local keys, index = collections.keys(map), 0
  return function()
    index = index + 1
    return keys[index], map[keys[index]]
  end
end

---Applies `transform` to each item. Results that are nil or false are left out, so this can filter too.
---@generic T
---@param list T[]
---@param transform fun(item: T, index: integer): any
---@return any[]
function collections.map(list, transform)
  local results = {}
  for index, item in ipairs(list) do results[#results + 1] = transform(item, index) or nil end
  return results
end

---@generic T
---@param list T[]
---@param keep fun(item: T): any
---@return T[]
function collections.filter(list, keep)
  return collections.map(list, function(item) return keep(item) and item end)
end

---@param list any[]
---@param wanted any
---@return integer?
function collections.index_of(list, wanted)
  for index, item in ipairs(list) do
    if item == wanted then return index end
  end
  return nil
end

---@param list any[]
---@param more any[]
---@return any[] list
function collections.append(list, more)
  return table.move(more, 1, #more, #list + 1, list)
end

---A new map with the fields of all the given ones; later ones win.
---@param ... table?
---@return table
function collections.merge(...)
  local merged = {}
  for index = 1, select("#", ...) do
    for key, value in pairs(select(index, ...) or {}) do merged[key] = value end
  end
  return merged
end

---Every way to give each name one of its values; the last name varies fastest.
---@param choices { name: string, values: any[] }[]
---@return table<string, any>[]
function collections.combinations(choices)
  local combinations = { {} }
  for _, choice in ipairs(choices) do
    local longer = {}
    for _, start in ipairs(combinations) do
      for _, value in ipairs(choice.values) do
        longer[#longer + 1] = collections.merge(start, { [choice.name] = value })
      end
    end
    combinations = longer
  end
  return combinations
end

---The text `A=1,B=2`.
---@param map table<string, any>
---@param names string[]? the names to show, by default all in sorted order
---@return string
function collections.assignments(map, names)
  return table.concat(collections.map(names or collections.keys(map), function(name)
    return map[name] ~= nil and name .. "=" .. tostring(map[name])
  end), ",")
end

return collections
