! A parallel loop, entered ten times by two threads.
subroutine sweep(total)
  implicit none
  integer, intent(inout) :: total
  integer :: i
  !$omp parallel do num_threads(2) reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
end subroutine

program main
  implicit none
  integer :: total = 0, round
  do round = 1, 10
    call sweep(total)
  end do
  print '(i0)', total
end program
