---@meta
-- What a strategy sees and returns. The reference is strategies.md.

---@alias hone.Strategy fun(search: hone.Search)

---Read-only. `c.NAME` reads a parameter.
---@class hone.Configuration
---@field [string] any

---@class hone.Search
---@field space hone.Space
---@field measure fun(c: hone.Configuration): number?, string? milliseconds, or nil and the status; a repeat is free
---@field estimate fun(c: hone.Configuration): number?, string? the same from one timing, which is cheaper
---@field remeasure fun(c: hone.Configuration): number?, string? the same after more timings
---@field measure_all fun(list: hone.Configuration[]): table<integer, number> times by index; nil for a failure
---@field submit fun(c: hone.Configuration) starts measuring it, and returns once a worker has taken it
---@field collect fun(): hone.Configuration?, number?, string? a submitted one that has finished
---@field pending fun(): integer how many are submitted and not collected
---@field width integer how many can be under way at once
---@field tried fun(c: hone.Configuration): boolean whether it is measured or under way
---@field history { configuration: hone.Configuration, ms: number?, status: string }[]
---@field best fun(): hone.Configuration?, number? the fastest so far, and its time
---@field known hone.Configuration[] good places to start
---@field progress fun(): number how much of the budget is spent, from 0 to 1
---@field random fun(low?: integer, high?: integer): number as math.random, from --seed
---@field option fun(name: string, default: any): any the value of --option name=..., of the default's type
---@field model fun(): hone.Model
---@field hand_over fun(name: string, options?: table<string, any>) runs a shipped strategy on the rest of the budget
---@field problem { kernel: string?, precision: string?, sizes: table<string, integer>, modes: table<string, any> }
---@field device table<string, any> its type, vendor, architecture and name, and its facts
---@field priors hone.Prior[]

---The results of the same kernel on another device, problem or precision.
---@class hone.Prior
---@field name string
---@field precision string?
---@field sizes table<string, integer>
---@field modes table<string, any>
---@field device table<string, string>
---@field points fun(): { configuration: hone.Configuration, ms: number? }[] those in this space, the fastest first

---If it is `listed`, `#space` is its size and `space[i]` a member.
---@class hone.Space
---@field [integer] hone.Configuration
---@field parameters { name: string, values: any[] }[]
---@field listed boolean
---@field random fun(self: hone.Space): hone.Configuration
---@field neighbours fun(self: hone.Space, c: hone.Configuration): hone.Configuration[] that differ in one parameter
---@field with fun(self: hone.Space, c: hone.Configuration, name: string, value: any): hone.Configuration? if valid
---@field nearest fun(self: hone.Space, values: table<string, any>): hone.Configuration
---@field ranks fun(self: hone.Space, c: hone.Configuration): integer[] the index of each parameter's value, or 0

---A Gaussian process that learns from each measurement, and predicts how good untried configurations are.
---@class hone.Model
---@field offer fun(self: hone.Model, candidates: hone.Configuration[])
---@field suggest fun(self: hone.Model, boldness: number): hone.Configuration? the most promising untried one
