; What the kernel expects to be linked with, so that its libraries need nothing else.

; The network works on so many windows' sums at a time.
@windows_at_once = constant i64 WINDOWS_AT_ONCE

; Windows marks every object that uses floats with this name.
@_fltused = hidden constant i32 0

; numba calls this first when it reports an exception. The kernel raises none, and this lets LLVM drop the report.
declare void @llvm.trap()
define void @numba_gil_ensure(ptr %state) alwaysinline {
  call void @llvm.trap()
  unreachable
}

define hidden ptr @memset(ptr %target, i32 %value, SIZE %size) "no-builtins" noinline {
entry:
  %byte = trunc i32 %value to i8
  br label %test
test:
  %at = phi SIZE [0, %entry], [%next, %step]
  %is_done = icmp eq SIZE %at, %size
  br i1 %is_done, label %done, label %step
step:
  %to = getelementptr i8, ptr %target, SIZE %at
  store i8 %byte, ptr %to
  %next = add SIZE %at, 1
  br label %test
done:
  ret ptr %target
}

define hidden ptr @memcpy(ptr noalias %target, ptr noalias %source, SIZE %size) "no-builtins" noinline {
entry:
  br label %test
test:
  %at = phi SIZE [0, %entry], [%next, %step]
  %is_done = icmp eq SIZE %at, %size
  br i1 %is_done, label %done, label %step
step:
  %from = getelementptr i8, ptr %source, SIZE %at
  %to = getelementptr i8, ptr %target, SIZE %at
  %byte = load i8, ptr %from
  store i8 %byte, ptr %to
  %next = add SIZE %at, 1
  br label %test
done:
  ret ptr %target
}
