// The Python module that calls a cffi function with PyTorch's tensors. It is one translation unit because it is
// compiled on the user's machine, where each further one would read PyTorch's headers again.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <map>
#include <vector>

#include "forwarded.hpp"
#include "loans.hpp"

// What PyTorch used to define for its extensions.
extern "C" {
extern THCState THC_defaultState;
THCState *state = &THC_defaultState;
}

namespace thc_torch {
namespace {

// Python's error is set already.
struct PythonError {};

struct Release {
  void operator()(PyObject *object) const { Py_DECREF(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

Object own(PyObject *object) {
  if (!object) throw PythonError();
  return Object(object);
}

Object share(PyObject *object) {
  Py_INCREF(object);
  return own(object);
}

// From the table that every compiled cffi module uses. ffi.cast would take a third of a call's time.
PyObject *(*new_cffi_pointer)(void *address, PyObject *ctype);
constexpr int kFromCPointer = 10;

void import_cffi() {
  const Object table = own(PyObject_GetAttrString(own(PyImport_ImportModule("_cffi_backend")).get(), "_C_API"));
  void **functions = static_cast<void **>(PyCapsule_GetPointer(table.get(), "cffi"));
  if (!functions) throw PythonError();
  new_cffi_pointer = reinterpret_cast<decltype(new_cffi_pointer)>(functions[kFromCPointer]);
}

// As Parameter in ../_calls.py.
struct Parameter {
  enum Kind { kOther, kTensor, kStorage, kAnyPointer };
  Kind kind;
  const Type *type;
  PyObject *ctype;
};

struct Function {
  PyMethodDef definition;
  // Owns every object below.
  Object arguments_of_wrap;
  PyObject *cffi_function, *cast, *helpers, *tensor_class;
  std::vector<Parameter> parameters;
  Parameter result;
};

// The handlers throw through the C code, as PyTorch's did.
struct ErrorsAsExceptions {
  ErrorsAsExceptions() {
    refusal.clear();
    THC_setErrorHandler(raise, nullptr);
    THC_setArgErrorHandler(raise_for_argument, nullptr);
  }
  ~ErrorsAsExceptions() {
    THC_setErrorHandler(nullptr, nullptr);
    THC_setArgErrorHandler(nullptr, nullptr);
  }
  static void raise(const char *message, void *) {
    throw std::runtime_error(refusal.empty() ? message : message + (": " + refusal));
  }
  static void raise_for_argument(int argument, const char *message, void *) {
    throw std::runtime_error("invalid argument " + std::to_string(argument) + ": " + message);
  }
};

void *address_in(const Object &number) {
  void *address = PyLong_AsVoidPtr(number.get());
  if (!address && PyErr_Occurred()) throw PythonError();
  return address;
}

c10::TensorImpl &tensor_in(PyObject *tensor) {
  static PyObject *const name = PyUnicode_InternFromString("_cdata");
  return *static_cast<c10::TensorImpl *>(address_in(own(PyObject_GetAttr(tensor, name))));
}

// Not through Python's own call, whose bookkeeping an exception from the C code would skip.
Object call_cffi(PyObject *function, PyObject *arguments) {
  PyObject *passed = PyCFunction_GET_FLAGS(function) == METH_O ? PyTuple_GET_ITEM(arguments, 0) : arguments;
  PyThreadState *const thread = PyThreadState_Get();
  PyObject *result;
  try {
    result = PyCFunction_GET_FUNCTION(function)(PyCFunction_GET_SELF(function), passed);
  } catch (...) {
    // cffi had released the interpreter.
    PyEval_RestoreThread(thread);
    throw;
  }
  return own(result);
}

class Call {
 public:
  explicit Call(const Function &function) : function_(function) {}

  Object run(PyObject *const *given) {
    const size_t count = function_.parameters.size();
    const Object arguments = own(PyTuple_New(count));
    for (size_t at = 0; at < count; at++) PyTuple_SET_ITEM(arguments.get(), at, convert(at, given[at]).release());
    enter_stream();
    Object result;
    try {
      result = convert_result(call_cffi(function_.cffi_function, arguments.get()));
    } catch (...) {
      finish();
      throw;
    }
    finish();
    return result;
  }

 private:
  Object convert(size_t at, PyObject *argument) {
    const Parameter &parameter = function_.parameters[at];
    if (parameter.kind == Parameter::kOther) return share(argument);
    const bool is_tensor = PyObject_TypeCheck(argument, reinterpret_cast<PyTypeObject *>(function_.tensor_class));
    Object holder = is_tensor ? share(argument)
                              : own(PyObject_CallMethod(function_.helpers, "tensor_over", "(O)", argument));
    // Not a storage either, so cffi takes it or refuses it.
    if (holder.get() == Py_None) return share(argument);

    c10::TensorImpl &tensor = tensor_in(holder.get());
    const c10::ScalarType scalar = c10::typeMetaToScalarType(tensor.dtype());
    const Type *type = tensor.has_storage() ? find_type(scalar, tensor.device()) : nullptr;
    const bool fits = type == parameter.type && is_tensor == (parameter.kind == Parameter::kTensor);
    if (!type || !(fits || parameter.kind == Parameter::kAnyPointer)) {
      own(PyObject_CallMethod(function_.helpers, "refuse", "snOO", function_.definition.ml_name,
                              static_cast<Py_ssize_t>(at), parameter.ctype, argument));
    }
    if (type->on_gpu && !device_.original_device()) device_.reset_device(tensor.device());
    void *handle = is_tensor ? static_cast<void *>(loans_.lend_tensor(*type, tensor))
                             : loans_.lend_storage(*type, tensor.storage());
    return own(new_cffi_pointer(handle, parameter.ctype));
  }

  Object convert_result(Object result) {
    if (function_.result.kind != Parameter::kTensor) return result;
    const Type &type = *function_.result.type;
    const Object address = own(PyObject_CallFunction(function_.cast, "sO", "uintptr_t", result.get()));
    auto *handle = static_cast<Tensor *>(address_in(own(PyNumber_Long(address.get()))));
    if (!handle) return share(Py_None);
    const std::unique_ptr<Tensor, void (*)(Tensor *)> owner(handle, type.free_tensor);
    const int device = !type.on_gpu ? -1 : handle->storage ? handle->storage->device : THCDevice_get();
    Object tensor = own(PyObject_CallMethod(function_.helpers, "empty", "ii", static_cast<int>(&type - types), device));
    write_back(type, *handle, tensor_in(tensor.get()));
    return tensor;
  }

  // See Note [The NULL stream].
  void enter_stream() {
    if (!device_.original_device()) return;
    const c10::Stream current = c10::impl::VirtualGuardImpl(c10::kCUDA).getStream(*device_.current_device());
    if (current.id() == 0) return;
    static std::map<std::pair<int, c10::StreamId>, void *> handles;
    void *&handle = handles[{current.device_index(), current.id()}];
    if (!handle) handle = address_in(own(PyObject_CallMethod(function_.helpers, "current_stream", nullptr)));
    side_ = std::make_unique<SideStream>(current, static_cast<cudaStream_t>(handle));
  }

  void finish() {
    if (side_) side_->finish();
    loans_.write_back_changes();
  }

  const Function &function_;
  const ErrorsAsExceptions errors_;
  // That of the first argument on a GPU.
  c10::OptionalDeviceGuard device_;
  Loans loans_;
  std::unique_ptr<SideStream> side_;
};

template <typename Work>
PyObject *for_python(Work work) {
  try {
    return work().release();
  } catch (const PythonError &) {
  } catch (const std::exception &error) {
    PyErr_Format(PyExc_RuntimeError, "%s", message_of(error).c_str());
  } catch (...) {
    PyErr_SetString(PyExc_RuntimeError, "the extension threw something other than a std::exception");
  }
  return nullptr;
}

PyObject *call(PyObject *capsule, PyObject *const *arguments, Py_ssize_t count) {
  const auto &function = *static_cast<Function *>(PyCapsule_GetPointer(capsule, nullptr));
  if (static_cast<size_t>(count) != function.parameters.size()) {
    return PyErr_Format(PyExc_TypeError, "%s expected %zu arguments, got %zd", function.definition.ml_name,
                        function.parameters.size(), count);
  }
  return for_python([&] { return Call(function).run(arguments); });
}

Parameter parse_parameter(PyObject *tuple) {
  int kind, type;
  PyObject *ctype;
  if (!PyArg_ParseTuple(tuple, "iiO", &kind, &type, &ctype)) throw PythonError();
  return {static_cast<Parameter::Kind>(kind), &types[type], ctype};
}

PyObject *wrap(PyObject *, PyObject *arguments) {
  return for_python([&] {
    const char *name;
    PyObject *cffi_function, *cast, *helpers, *tensor_class, *parameters, *result;
    if (!PyArg_ParseTuple(arguments, "sO!OOOO!O", &name, &PyCFunction_Type, &cffi_function, &cast, &helpers,
                          &tensor_class, &PyTuple_Type, &parameters, &result)) {
      throw PythonError();
    }
    const auto entry = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call));
    // Never freed, like the extension module that holds the C function.
    auto *function = new Function{{name, entry, METH_FASTCALL, nullptr}, share(arguments),
                                  cffi_function, cast, helpers, tensor_class, {}, parse_parameter(result)};
    for (Py_ssize_t at = 0; at < PyTuple_GET_SIZE(parameters); at++) {
      function->parameters.push_back(parse_parameter(PyTuple_GET_ITEM(parameters, at)));
    }
    return own(PyCFunction_New(&function->definition, own(PyCapsule_New(function, nullptr, nullptr)).get()));
  });
}

PyMethodDef methods[] = {{"wrap", wrap, METH_VARARGS, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "bridge", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace
}  // namespace thc_torch

PyMODINIT_FUNC PyInit_bridge() {
  // The field and not its setter, which would start the driver in a program that may never use a GPU.
  state->cudaDeviceAllocator = &thc_torch::pytorch_allocator;
  return thc_torch::for_python([] {
    thc_torch::import_cffi();
    return thc_torch::own(PyModule_Create(&thc_torch::definition));
  });
}
