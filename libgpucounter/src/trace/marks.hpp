// What an application tells `gpucounter record`. Each does nothing in a program that is not being recorded.
#pragma once

namespace gpuc::trace {

// Ranges nest, per thread. pop_range() throws if the thread has none open.
void push_range(const char* name);
void pop_range();

// Commands that any thread enqueues while paused are not recorded, and get no event.
void set_paused(bool paused);

} // namespace gpuc::trace
