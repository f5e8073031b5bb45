-- A search's progress on standard error: a bar on a terminal, and a plain line for each point elsewhere.
local forms = require "gen.spec.form"
local output = require "runtime.cli.output"
local slow_steps = require "runtime.tune.base.slow_steps"
local system = require "native.system"

local progress = {}

local BAR_WIDTH, REDRAW_SECONDS = 20, 0.1
local SLOW_STAGE_SECONDS = 30 -- of silence; a slow build or run within the stage is reported sooner

---@class Progress: Observer
---@field width integer? of the terminal
---@field loop Loop?
---@field problem Problem?
---@field drawn number
---@field wording Wording?
---@field unit string? of the points' costs, unless they are times
---@field current { text: string, started: number }? the stage
---@field last_said number
---@field report_slow_stage SlowStepReporter
local Progress = {}
Progress.__index = Progress

---@class Wording how to print costs and configurations when tuning a host program
---@field cost fun(value: number): string
---@field values fun(values: Values): string

---@param wording Wording?
---@return Progress
function progress.new(wording)
  local width = os.getenv("TERM") ~= "dumb" and system.terminal_width() or nil
  local self = setmetatable({ width = width, drawn = 0, last_said = 0, wording = wording }, Progress)
  self.report_slow_stage = slow_steps.reporter(function(text) self:say(text) end)
  return self
end

---@param ms number
---@param problem Problem?
---@return string
function Progress:cost(ms, problem)
  if self.unit then return output.number(ms) .. " " .. self.unit end
  return self.wording and self.wording.cost(ms) or output.speed(problem, ms)
end

---Takes the bar off the screen.
function Progress:clear()
  self.loop, self.current = nil, nil
  if self.width then io.stderr:write("\r\27[K") end
end
Progress.__close = Progress.clear

---Prints a line above the bar, where it is not overwritten.
---@param text string
function Progress:say(text)
  self.last_said = system.seconds()
  -- In one write, so that neither a kill nor another tuner with the same log comes between a line and its end.
  io.stderr:write((self.width and "\r\27[K" or "") .. text .. "\n")
end

---@param text string
function Progress:stage(text)
  self:clear()
  self.current = { text = text, started = system.seconds() }
  io.stderr:write(self.width and text:sub(1, self.width - 1) or text .. "\n")
end

---@param loop Loop
---@param problem Problem?
function Progress:watch(loop, problem)
  self.loop, self.problem, self.current = loop, problem, nil
end

function Progress:tick()
  local loop, now = self.loop, system.seconds()
  if self.current and now - self.last_said > SLOW_STAGE_SECONDS then
    self.report_slow_stage(self.current.text, self.current.started, SLOW_STAGE_SECONDS)
  end
  if not (self.width and loop) or now - self.drawn < REDRAW_SECONDS then return end
  local done = loop:progress()
  local filled, left = math.floor(done * BAR_WIDTH), math.ceil(
    math.min((now - loop.started) * (1 - done) / math.max(done, 1e-3), 359999))
  local line = ("[%s%s] %d tried, best %s, %d:%02d left"):format(("#"):rep(filled), ("."):rep(
    BAR_WIDTH - filled), loop.evaluations,
    loop.best_ms and self:cost(loop.best_ms, self.problem) or "none", left // 60, left % 60)
  io.stderr:write("\r", line:sub(1, self.width - 1), "\27[K")
  self.drawn = now
end

---@param point Point
function Progress:point(point)
  self.unit = point.unit
  if self.width then return self:tick() end
  local result = point.ms and self:cost(point.ms)
    or point.status .. (point.message and " (" .. point.message:gsub("%s+", " "):sub(1, 200) .. ")" or "")
  local mark = point.resumed and " resumed" or point.ms and point.ms == self.loop.best_ms and " best" or ""
  local describe = self.wording and self.wording.values or forms.describe
  self:say(("%4d  %s  %s%s"):format(self.loop.evaluations, describe(point.values), result, mark))
end

return progress
