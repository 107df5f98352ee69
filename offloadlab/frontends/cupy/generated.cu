// What the code in an ElementwiseKernel or ReductionKernel may count on, under CuPy's names.
#include <math_constants.h>
#define M_PI 3.14159265358979323846
#define CUPY_FOR(i, n) \
  for (ptrdiff_t i = (ptrdiff_t)blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += (ptrdiff_t)gridDim.x * blockDim.x)

// Stored in half precision, and computed with as a float.
struct float16 {
  unsigned short bits;
  float16() = default;
  template <class Number> __device__ float16(Number value) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"((float)value));
  }
  __device__ operator float() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
  __device__ float16& operator+=(float other) { return *this = *this + other; }
  __device__ float16& operator-=(float other) { return *this = *this - other; }
  __device__ float16& operator*=(float other) { return *this = *this * other; }
  __device__ float16& operator/=(float other) { return *this = *this / other; }
};

__device__ inline long long atomicAdd(long long* address, long long value) {
  return atomicAdd((unsigned long long*)address, (unsigned long long)value);
}

template <int Axes> struct _Shape {
  static const int ndim = Axes;
  ptrdiff_t _sizes[Axes ? Axes : 1];

  __device__ const ptrdiff_t* shape() const { return _sizes; }
  __device__ ptrdiff_t size() const {
    ptrdiff_t product = 1;
    for (int axis = 0; axis < Axes; axis++) product *= _sizes[axis];
    return product;
  }
  // The first axis takes all that is left, so that an index past the end stays past the end.
  __device__ void _unravel(ptrdiff_t flat, ptrdiff_t* position) const {
    for (int axis = Axes - 1; axis > 0; axis--) {
      position[axis] = flat % _sizes[axis];
      flat /= _sizes[axis];
    }
    position[0] = flat;
  }
};

template <int Axes> struct _Indexer : _Shape<Axes> {
  typedef ptrdiff_t Position[Axes ? Axes : 1];
  Position _position;

  __device__ void set(ptrdiff_t flat) { this->_unravel(flat, _position); }
  __device__ const Position& get() const { return _position; }
};

template <class Element, int Axes, bool IsDense> struct _Array : _Shape<Axes> {
  Element* _first;
  ptrdiff_t _strides[Axes ? Axes : 1];

  __device__ const ptrdiff_t* strides() const { return _strides; }
  template <class Integer> __device__ Element& operator[](const Integer (&position)[Axes ? Axes : 1]) const {
    ptrdiff_t bytes = 0;
    for (int axis = 0; axis < Axes; axis++) bytes += position[axis] * _strides[axis];
    return *(Element*)((char*)_first + bytes);
  }
  __device__ Element& operator[](ptrdiff_t flat) const {
    if (IsDense) return _first[Axes ? flat : 0];
    ptrdiff_t position[Axes ? Axes : 1];
    this->_unravel(flat, position);
    return (*this)[position];
  }
};
