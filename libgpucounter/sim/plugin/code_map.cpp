#include "code_map.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <map>

namespace gpuc::sim {
namespace {

// The weight of an instruction in the divergence ratio: 1 for each element that it computes.
uint32_t operations_of(const llvm::Instruction& instruction) {
    const llvm::Type* type = instruction.getType();
    if (type->isVoidTy() || callee_of(instruction) ||
        llvm::isa<llvm::PHINode, llvm::LoadInst, llvm::AllocaInst, llvm::BitCastInst, llvm::FreezeInst,
                  llvm::ExtractElementInst, llvm::InsertElementInst, llvm::ShuffleVectorInst>(instruction))
        return 0;
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    return vector ? vector->getNumElements() : 1;
}

// A basic block, or the end of a loop.
struct Stop {
    const llvm::BasicBlock* block;
    bool is_loop_end;
};

// Reverse post-order, regrouped so that each loop is in one piece. A stop's key is the rank of each header
// around it, outermost first, and then its own.
std::map<std::vector<uint32_t>, Stop> stops_in_order(llvm::Function& function) {
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    std::unordered_map<const llvm::BasicBlock*, uint32_t> ranks;
    std::map<std::vector<uint32_t>, Stop> stops;
    for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
        ranks.emplace(block, ranks.size());
        std::vector<uint32_t> key = {ranks[block]};
        for (const llvm::Loop* loop = loops.getLoopFor(block); loop; loop = loop->getParentLoop())
            key.insert(key.begin(), ranks[loop->getHeader()]);
        stops[key] = {block, false};
        if (loops.isLoopHeader(block)) {
            key.back() = UINT32_MAX;
            stops[key] = {block, true};
        }
    }
    return stops;
}

} // namespace

const llvm::Function* callee_of(const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const auto* callee =
        call ? llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCasts()) : nullptr;
    return callee && !callee->isDeclaration() ? callee : nullptr;
}

void CodeMap::add_function(const llvm::Function& function) {
    if (!points_.emplace(&function.front().front(), CodePoint{}).second)
        return;
    for (const llvm::Instruction& instruction : llvm::instructions(function))
        if (const llvm::Function* callee = callee_of(instruction))
            add_function(*callee);

    // LLVM's analyses change nothing, but take no constant function.
    for (const auto& [key, stop] : stops_in_order(const_cast<llvm::Function&>(function))) {
        if (stop.is_loop_end) {
            const uint32_t begin = points_[&stop.block->front()].position;
            for (const llvm::Instruction& instruction : *stop.block) {
                points_[&instruction].loop_begin = begin;
                points_[&instruction].loop_end = next_position_;
            }
            ++next_position_;
            continue;
        }
        uint32_t operations = 0;
        for (const llvm::Instruction& instruction : *stop.block) {
            operations += operations_of(instruction);
            points_[&instruction] = {next_position_++, instruction.isTerminator() ? operations : 0};
        }
    }
}

} // namespace gpuc::sim
