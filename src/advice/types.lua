---@meta
-- The types of the rule API, for lua-language-server. docs/rules.md says what they mean.

---@type Peak
peak = nil

---@class Rule
---@field description string
---@field detect fun(profile: Profile)
---@field title? string
---@field order? number
---@field needs? "trace"

---@class Profile
---@field run_s number
---@field wall_s number
---@field routines fun(process?: Process): Routine[]
---@field shapes fun(routine: Routine): Shape[]
---@field sites fun(routine: Routine): Site[]
---@field callees fun(routine: Routine): Callee[]
---@field durations fun(routine: Routine): Duration[]
---@field messages fun(): MessageSize[]
---@field processes fun(): fun(): Process?
---@field threads fun(process: Process): Thread[]
---@field libraries fun(process: Process): Library[]
---@field claim fun(): Claim
---@field claimed fun(name: string): number
---@field report fun(finding: Finding)
---@field note fun(text: string)
---@field waits fun(pattern: string): Wait[] only with needs = "trace"

---@class Routine
---@field id integer
---@field name string
---@field group? string
---@field library string
---@field implementation string
---@field calls integer
---@field own_calls integer
---@field complete boolean
---@field total_s number
---@field self_s number
---@field exact boolean
---@field timed_calls integer
---@field timed_s number
---@field threads? integer

---@class Shape
---@field kind "exact"|"bucketed"|"query"|"unknown"|"other"
---@field sizes table<string, integer>
---@field options string
---@field text string
---@field calls integer
---@field flops number
---@field total_s number

---@class Site
---@field routine string
---@field where string
---@field caller? string
---@field source? string
---@field line? integer
---@field own boolean
---@field calls integer
---@field total_s number

---@class Callee
---@field routine Routine
---@field calls integer
---@field total_s number

---@class Duration
---@field each_s number
---@field calls integer

---@class MessageSize
---@field routine string
---@field bytes integer
---@field most_bytes integer
---@field calls integer
---@field total_s number

---@class Process
---@field id integer
---@field pid integer
---@field count integer
---@field comm string
---@field host string
---@field job? string
---@field rank? integer
---@field started_s number
---@field wall_s number
---@field run_s number
---@field threads integer
---@field usage? {processors: string, life_s: number, cpu_s: number, queued_s: number}
---@field mpi? {launch: integer, wall_s: number, inside_s: number, error_s: number, partial: boolean}

---@class Thread
---@field tid integer
---@field run_s number
---@field inside_s number

---@class Library
---@field path string
---@field implementation string

---The calls at one site that waited for calls at another, in one pattern.
---@class Wait
---@field id integer
---@field total_s number
---@field longest_s number
---@field calls integer
---@field partial boolean
---@field bytes? integer
---@field site Site
---@field cause Site
---@field third? Site
---@field third_rank? integer
---@field ranks integer[]
---@field causes integer[]

---@class Claim
---@field time fun(self: Claim, name: string?, seconds: number): number
---@field wait fun(self: Claim, wait: integer, name: string, seconds: number): number
---@field seconds fun(self: Claim): number

---@class Finding
---@field evidence string
---@field advice string
---@field lost? Claim|number
---@field measured? boolean
---@field routines? Routine[]
---@field ranks? integer[]
---@field sites? Site[]
