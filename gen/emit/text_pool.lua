-- The pool of text that the tables of one C file share; see hone_text_pool in hone/table.h. Each line is stored once.
-- A text is made of slices of one sequence of line numbers, and adds to the sequence only what is new in it.
-- All the numbers that this module gives out count from 0, as C does.
local collections = require "gen.base.collections"
local db_rows = require "gen.emit.db_rows"
local errors = require "gen.base.errors"

local text_pool = {}

local LONGEST_LINE = 4000 -- C promises string literals of only 4095 characters, so longer lines are cut
-- Shorter runs of lines are added to the sequence again, so that later texts find them joined up and need fewer slices.
local SHORTEST_SLICE = 14
local MOST_TRIES = 16 -- places at which to look for a text's next lines, the newest first
local SLICE_UNIT, LONGEST_SEQUENCE = 256, 1 << 24 -- a slice is its start and its length, in 32 bits

---@class TextPool
---@field lines string[]
---@field sequence integer[]
---@field slices { first: integer, count: integer }[]
---@field texts integer[] the first slice of each text
---@field devices Identity[]
---@field private numbers table<"lines"|"texts"|"devices", table<string, integer>>
---@field private places table<integer, integer[]> where in the sequence, from 1, each pair of lines starts
local TextPool = {}
TextPool.__index = TextPool

---@return TextPool
function text_pool.new()
  return setmetatable({
    lines = {}, sequence = {}, slices = {}, texts = {}, devices = {},
    numbers = { lines = {}, texts = {}, devices = {} }, places = {},
  }, TextPool)
end

---The number of an item in one of the pool's lists, which gains it if it is new.
---@param list "lines"|"texts"|"devices"
---@param key string
---@param item any
---@return integer number
---@return boolean is_new
function TextPool:intern(list, key, item)
  local numbers = self.numbers[list]
  if numbers[key] then return numbers[key], false end
  numbers[key] = #self[list]
  table.insert(self[list], item)
  return numbers[key], true
end

---@param line string
---@return integer
function TextPool:line(line)
  return (self:intern("lines", line, line))
end

---@param device Identity
---@return integer
function TextPool:device(device)
  return (self:intern("devices", db_rows.device_key(device), device))
end

---The longest slice of the sequence that `lines` repeats from `at` on.
---@param lines integer[]
---@param at integer
---@return integer first
---@return integer count
function TextPool:longest_match(lines, at)
  local sequence, places = self.sequence, lines[at + 1] and self.places[lines[at] << 32 | lines[at + 1]] or {}
  local first, longest = 0, 0
  for index = #places, math.max(#places - MOST_TRIES + 1, 1), -1 do
    local place, count = places[index], 2
    while lines[at + count] and sequence[place + count] == lines[at + count] do count = count + 1 end
    if count > longest then first, longest = place - 1, count end
  end
  return first, longest
end

---@param line integer
---@return integer place of the line in the sequence
function TextPool:extend_sequence(line)
  local last = #self.sequence
  if last == LONGEST_SEQUENCE then
    errors.fail("the tables are limited to %d lines that differ; ask for fewer candidates", last)
  end
  if last > 0 then
    local pair = self.sequence[last] << 32 | line
    self.places[pair] = self.places[pair] or {}
    table.insert(self.places[pair], last)
  end
  self.sequence[last + 1] = line
  return last
end

---@param lines integer[]
function TextPool:add_slices(lines)
  local at, previous = 1, nil
  while lines[at] do
    local first, count = self:longest_match(lines, at)
    if count < SHORTEST_SLICE then first, count = self:extend_sequence(lines[at]), 1 end
    count = math.min(count, SLICE_UNIT - 1)
    if previous and previous.first + previous.count == first and previous.count + count < SLICE_UNIT then
      previous.count = previous.count + count
    else
      previous = { first = first, count = count }
      table.insert(self.slices, previous)
    end
    at = at + count
  end
end

---@param text string
---@return integer
function TextPool:text(text)
  local number, is_new = self:intern("texts", text, #self.slices)
  if not is_new then return number end
  local lines = {}
  for line in text:gmatch("[^\n]*\n?") do
    for start = 1, #line, LONGEST_LINE do lines[#lines + 1] = self:line(line:sub(start, start + LONGEST_LINE - 1)) end
  end
  self:add_slices(lines)
  return number
end

---@return integer[] slices as the type hone_slice has them
function TextPool:packed_slices()
  return collections.map(self.slices, function(slice) return slice.first * SLICE_UNIT + slice.count end)
end

return text_pool
