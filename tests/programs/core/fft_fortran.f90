! FFTW through its legacy Fortran interface, whose planners call the C ones.
program fft_fortran
  implicit none
  integer, parameter :: length = 16, forward = -1, estimate = 64
  complex(8) :: input(length), output(length)
  integer(8) :: plan
  integer :: i

  call dfftw_plan_dft_1d(plan, length, input, output, forward, estimate)
  input = 0
  input(1) = 1
  do i = 1, 3
    call dfftw_execute(plan)
  end do
  do i = 1, 5
    call dfftw_execute_dft(plan, input, output)
  end do
  call dfftw_destroy_plan(plan)
  if (abs(output(4) - 1) > 1d-12) error stop 'wrong result'
end program
