module state
  implicit none
  type particle
    real(8) :: x, speed
  end type
  type mesh
    real(8), allocatable :: old(:), new(:)
    real(8) :: mass
  end type
  real(8), allocatable :: grid(:, :), next(:, :), cube(:, :, :)
  real(8) :: total, scratch(4), fixed(40, 40)
  integer :: last
contains
  pure real(8) function twice(x)
    real(8), intent(in) :: x
    twice = 2 * x
  end function
  subroutine halve(x, y)
    real(8), intent(in) :: x
    real(8), intent(out) :: y
    y = x / 2
  end subroutine
  subroutine note(x)
    real(8), intent(in) :: x
    total = total / 2 + x
  end subroutine
  pure subroutine clear(x)
    real(8), intent(out) :: x(:)
    integer :: i
    do i = 1, size(x)  ! rewrite: pure
      x(i) = 0
    end do
  end subroutine
end module
