#include "formats/pytorch/pickle.h"

#include <bit>
#include <limits>
#include <unordered_map>

#include "base/error.h"
#include "base/limits.h"
#include "formats/pytorch/numpy_scalar.h"

namespace tercel::pickle {
namespace {

using Kind = Object::Kind;

const Object& none() {
  static const Object object;
  return object;
}

const Object* find_entry(const Object& holder, std::string_view key) {
  for (const auto& [name, value] : holder.entries) {
    if (name->kind == Kind::text && name->text == key) return value;
  }
  return nullptr;
}

/// Pickle's stack machine. The comments give the opcodes' names in Python's `pickletools`.
class Machine {
 public:
  Machine(std::string_view bytes, std::deque<Object>& objects, std::deque<std::string>& texts)
      : bytes_(bytes), objects_(objects), texts_(texts) {}

  const Object* run() {
    for (std::size_t steps = 0;; ++steps) {
      // A step adds at most one object, one reference or one mark, so this bounds all memory.
      limits::kValues.check(std::max(objects_.size(), steps / 4), "its pickle");
      const auto opcode = static_cast<unsigned char>(take(1).front());
      if (opcode == '.') return pop();  // STOP
      if (!scalar(opcode) && !container(opcode) && !record(opcode) && !bookkeeping(opcode)) {
        refuse(fmt::format("opcode 0x{:02x} is not one that torch.save writes", opcode));
      }
    }
  }

 private:
  // clang-format off
  bool scalar(unsigned char opcode) {
    switch (opcode) {
      case 'N':  push({}); break;                                                       // NONE
      case 0x88: push_integer(1, "True"); break;                                        // NEWTRUE
      case 0x89: push_integer(0, "False"); break;                                       // NEWFALSE
      case 'K':  push_integer(static_cast<std::int64_t>(number(1))); break;             // BININT1
      case 'M':  push_integer(static_cast<std::int64_t>(number(2))); break;             // BININT2
      case 'J':  push_signed(4); break;                                                 // BININT
      case 0x8A: push_signed(number(1)); break;                                         // LONG1
      case 0x8B: push_signed(number(4)); break;                                         // LONG4
      case 'G':  push_real(); break;                                                    // BINFLOAT
      case 'U': case 'C': case 0x8C:   push_text(number(1)); break;                     // Short text and bytes
      case 'T': case 'B': case 'X':    push_text(number(4)); break;                     // Text and bytes
      case 0x8D: case 0x8E: case 0x96: push_text(number(8)); break;                     // Long text and bytes
      default: return false;
    }
    return true;
  }

  bool container(unsigned char opcode) {
    switch (opcode) {
      case ')': case ']': case 0x8F:   push({.kind = Kind::list}); break;               // Empty tuple, list and set
      case 0x85: case 0x86: case 0x87: push_list(pop_last(opcode - 0x84)); break;       // TUPLE1 to TUPLE3
      case 't': case 'l': case 0x91:   push_list(pop_to_mark()); break;                 // TUPLE, LIST, FROZENSET
      case '}':            push({.kind = Kind::dict}); break;                           // EMPTY_DICT
      case 'a':            append(pop_last(1)); break;                                  // APPEND
      case 'e': case 0x90: append(pop_to_mark()); break;                                // APPENDS, ADDITEMS
      case 's':            set_entries(pop_last(2)); break;                             // SETITEM
      case 'u':            set_entries(pop_to_mark()); break;                           // SETITEMS
      default: return false;
    }
    return true;
  }

  bool record(unsigned char opcode) {
    switch (opcode) {
      case 'c':            push_named_global(); break;                                  // GLOBAL
      case 0x93:           push_global(pop_last(2)); break;                             // STACK_GLOBAL
      case 'R': case 0x81: push_call(pop_last(2)); break;                               // REDUCE, NEWOBJ
      case 0x92:           push_call(pop_last(3)); break;                               // NEWOBJ_EX
      case 'b':            set_state(pop()); break;                                     // BUILD
      case 'Q':            push({.kind = Kind::persistent, .arguments = pop()}); break; // BINPERSID
      default: return false;
    }
    return true;
  }

  bool bookkeeping(unsigned char opcode) {
    switch (opcode) {
      case 0x80: take(1); break;                                                        // PROTO
      case 0x95: take(8); break;                                                        // FRAME
      case '(':  marks_.push_back(stack_.size()); break;                                // MARK
      case '0':  pop(); break;                                                          // POP
      case '1':  pop_to_mark(); break;                                                  // POP_MARK
      case 'q':  remember(number(1)); break;                                            // BINPUT
      case 'r':  remember(number(4)); break;                                            // LONG_BINPUT
      case 0x94: remember(memo_.size()); break;                                         // MEMOIZE
      case 'h':  recall(number(1)); break;                                              // BINGET
      case 'j':  recall(number(4)); break;                                              // LONG_BINGET
      default: return false;
    }
    return true;
  }
  // clang-format on

  using Objects = std::vector<const Object*>;

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(ErrorKind::model, "its pickle is damaged at byte {}: {}", position_, cause);
  }

  std::string_view take(std::size_t count) {
    if (count > bytes_.size() - position_) fail(ErrorKind::model, "its pickle is cut short");
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  /// Little-endian, of up to 8 bytes.
  std::uint64_t number(std::size_t count) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; const unsigned char byte : take(count)) value |= std::uint64_t{byte} << 8 * shift++;
    return value;
  }

  std::string_view line() {
    const std::string_view text = take(bytes_.find('\n', position_) - position_);
    take(1);
    return text;
  }

  void push(Object object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }
  void push_integer(std::int64_t value, std::string_view word = {}) {
    push({.kind = Kind::integer, .integer = value, .text = word});
  }
  void push_text(std::size_t length) { push({.kind = Kind::text, .text = take(length)}); }
  void push_list(Objects items) { push({.kind = Kind::list, .items = std::move(items)}); }
  void push_global(const Objects& parts) {
    push({.kind = Kind::global, .text = parts[1]->text, .module = parts[0]->text});
  }

  void push_call(const Objects& parts) {
    Object call{.kind = Kind::call, .callee = parts[0], .arguments = parts[1]};
    std::optional<Scalar> value = numpy_scalar(call);
    if (!value) {
      push(std::move(call));
    } else if (const auto* integer = std::get_if<std::int64_t>(&*value)) {
      push_integer(*integer);
    } else if (const auto* real = std::get_if<double>(&*value)) {
      push({.kind = Kind::real, .real = *real});
    } else {
      push({.kind = Kind::text, .text = texts_.emplace_back(std::get<std::string>(*std::move(value)))});
    }
  }

  void push_named_global() {
    const std::string_view module = line();
    push({.kind = Kind::global, .text = line(), .module = module});
  }

  void push_signed(std::size_t count) {
    if (count > sizeof(std::int64_t)) {
      take(count);
      push({.kind = Kind::real, .real = std::numeric_limits<double>::quiet_NaN()});
      return;
    }
    const std::size_t unused_bits = (64 - 8 * count) % 64;
    push_integer(static_cast<std::int64_t>(number(count) << unused_bits) >> unused_bits);
  }

  void push_real() {
    std::uint64_t bits = 0;
    for (const unsigned char byte : take(8)) bits = bits << 8U | byte;  // Big-endian, unlike all else.
    push({.kind = Kind::real, .real = std::bit_cast<double>(bits)});
  }

  Object& top() {
    require(1);
    return *stack_.back();
  }

  void require(std::size_t count) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) refuse("it uses an object that is not there");
  }

  Objects pop_last(std::size_t count) {
    require(count);
    Objects last(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return last;
  }

  const Object* pop() { return pop_last(1).front(); }

  Objects pop_to_mark() {
    if (marks_.empty()) refuse("it uses a mark that is not there");
    Objects marked = pop_last(stack_.size() - marks_.back());
    marks_.pop_back();
    return marked;
  }

  void append(const Objects& items) { top().items.insert(top().items.end(), items.begin(), items.end()); }
  void set_state(const Object* state) { top().state = state; }

  void set_entries(const Objects& flat) {
    if (flat.size() % 2 != 0) refuse("a key has no value");
    for (std::size_t i = 0; i < flat.size(); i += 2) top().entries.emplace_back(flat[i], flat[i + 1]);
  }

  void remember(std::uint64_t key) { memo_[key] = &top(); }

  void recall(std::uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) refuse("it recalls an object that it has not stored");
    stack_.push_back(found->second);
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
  std::deque<Object>& objects_;
  std::deque<std::string>& texts_;
  std::vector<Object*> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Object*> memo_;
};

}  // namespace

std::optional<double> Object::number() const {
  if (kind == Kind::integer) return static_cast<double>(integer);
  return kind == Kind::real ? std::optional(real) : std::nullopt;
}

const Object& Object::operator[](std::string_view key) const {
  const Object* found = find_entry(*this, key);
  if (found == nullptr && state != nullptr) found = find_entry(*state, key);
  return found == nullptr ? none() : *found;
}

const Object& Object::argument(std::size_t index) const {
  return arguments != nullptr && index < arguments->items.size() ? *arguments->items[index] : none();
}

Document::Document(std::string bytes)
    : bytes_(std::move(bytes)), root_(Machine(bytes_, objects_, decoded_texts_).run()) {}

}  // namespace tercel::pickle
