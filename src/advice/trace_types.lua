---@meta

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

---@class Profile
---@field waits fun(pattern: string): Wait[]
