-- What became of a file's records: how many were read, and how many were merged, skipped or are of no use, and why.
local collections = require "gen.base.collections"

local account = {}

---@class RecordCount
---@field count integer
---@field reason string
---@field first string? where the first such record is, or what is wrong with it

---@class Account
---@field read integer
---@field has_best_rows boolean? whether rows were made of the best points, and are not records of the file
---@field merged RecordCount[]
---@field skipped RecordCount[]
---@field unusable RecordCount[]
---@field warnings { where: string, message: string }[] of what could have been read in another way
local Account = {}
Account.__index = Account

account.REPEATED = "the configuration is there twice, and the shorter time stays"

---@return Account
function account.new()
  return setmetatable({ read = 0, merged = {}, skipped = {}, unusable = {}, warnings = {} }, Account)
end

---@param outcome "merged"|"skipped"|"unusable"
---@param count integer
---@param reason string
---@param first string?
function Account:add(outcome, count, reason, first)
  if count <= 0 then return end
  for _, tally in ipairs(self[outcome]) do
    if tally.reason == reason then
      tally.count = tally.count + count
      return
    end
  end
  table.insert(self[outcome], { count = count, reason = reason, first = first })
end

---@param outcome "merged"|"skipped"|"unusable"
---@return integer
function Account:total(outcome)
  local total = 0
  for _, tally in ipairs(self[outcome]) do total = total + tally.count end
  return total
end

---@param where string
---@param reason string
function Account:skip(where, reason)
  self.read = self.read + 1
  self:add("skipped", 1, reason, where)
end

---Each message is given once, for the first place that it applies to.
---@param where string
---@param message string
function Account:warn(where, message)
  for _, warning in ipairs(self.warnings) do
    if warning.message == message then return end
  end
  table.insert(self.warnings, { where = where, message = message })
end

---A line for each reason.
---@return string[]
function Account:reasons()
  local lines = {}
  local function describe(tallies, outcome)
    for _, tally in ipairs(tallies) do
      local first = tally.first and (" (%s%s)"):format(tally.count > 1 and "the first: " or "", tally.first) or ""
      lines[#lines + 1] = ("%d %s: %s%s"):format(tally.count, outcome, tally.reason, first)
    end
  end
  describe(self.merged, "merged")
  describe(self.skipped, "skipped")
  describe(self.unusable, "cannot be used by any kernel here")
  return lines
end

---@return string[]
function Account:warning_lines()
  return collections.map(self.warnings, function(warning) return warning.where .. ": warning: " .. warning.message end)
end

---For JSON, which cannot hold what a file has in another encoding.
---@return table
function Account:data()
  local function as_text(text) return text and (utf8.len(text) and text or text:gsub("[\128-\255]", "?")) end
  local data = { read = self.read, warnings = collections.map(self:warning_lines(), as_text) }
  for _, outcome in ipairs { "merged", "skipped", "unusable" } do
    data[outcome] = collections.map(self[outcome], function(tally)
      return { count = tally.count, reason = as_text(tally.reason), first = as_text(tally.first) }
    end)
  end
  return data
end

return account
