"""The models, admin views and sample data of a language school."""

import os
from itertools import product

from holds import holds
from sqladmin import Admin, ModelView
from sqladmin.filters import AllUniqueStringValuesFilter, BooleanFilter
from sqlalchemy import Enum, ForeignKey, Text, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

DATABASE = os.environ["STATE"] + "/school.db"
engine = create_engine(f"sqlite:///{DATABASE}")


class Record(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]

    def __str__(self):
        return self.name


class Student(Record):
    __tablename__ = "student"
    email: Mapped[str]
    city: Mapped[str | None]
    fees_paid: Mapped[bool] = mapped_column(default=False)
    notes: Mapped[str | None] = mapped_column(Text)


class Teacher(Record):
    __tablename__ = "teacher"
    phone: Mapped[str | None]
    part_time: Mapped[bool] = mapped_column(default=False)


class Course(Record):
    __tablename__ = "course"
    level: Mapped[str] = mapped_column(Enum("Beginner", "Intermediate", "Advanced"))
    price: Mapped[int]
    online: Mapped[bool] = mapped_column(default=False)
    teacher_id: Mapped[int | None] = mapped_column(ForeignKey("teacher.id"))
    teacher: Mapped[Teacher | None] = relationship()


class Room(Record):
    __tablename__ = "room"
    seats: Mapped[int]


class Voucher(Record):
    __tablename__ = "voucher"
    percent_off: Mapped[int]


class StudentView(ModelView, model=Student):
    column_list = ["id", "name", "email", "city", "fees_paid"]
    column_searchable_list = ["name", "email"]
    column_sortable_list = ["name", "city"]
    column_filters = [BooleanFilter(Student.fees_paid), AllUniqueStringValuesFilter(Student.city)]


class TeacherView(ModelView, model=Teacher):
    column_list = ["id", "name", "phone", "part_time"]


class CourseView(ModelView, model=Course):
    column_list = ["id", "name", "level", "price", "online", "teacher"]
    column_searchable_list = ["name"]
    column_sortable_list = ["name", "price"]


class RoomView(ModelView, model=Room):
    category = "Setup"
    column_list = ["id", "name", "seats"]


class VoucherView(ModelView, model=Voucher):
    category = "Setup"
    column_list = ["id", "name", "percent_off"]


app = Starlette(routes=[Route("/_holds", lambda request: Response(holds(DATABASE, request.url.query)))])
admin = Admin(app, engine, title="Language school")
for view in (StudentView, TeacherView, CourseView, RoomView, VoucherView):
    admin.add_view(view)


def seed():
    Record.metadata.create_all(engine)
    people = product(["Anna", "Ben", "Chloe", "Diego", "Elif", "Farid", "Grace"], ["Adams", "Silva", "Kim", "Weber"])
    teachers = [Teacher(name=name) for name in ("Sofia Rossi", "Kenji Sato", "Claire Dubois", "Luis Ortega")]
    courses = [
        ("Italian for travellers", "Beginner", 120, 0),
        ("Japanese script", "Beginner", 150, 1),
        ("Business French", "Advanced", 260, 2),
        ("French conversation", "Intermediate", 140, 2),
        ("Spanish grammar", "Intermediate", 135, 3),
        ("Latin crash course", "Beginner", 90, 0),
    ]
    vouchers = {"WELCOME": 10, "SPRING23": 15, "FRIEND": 20, "SUMMER23": 15, "STAFF": 50}
    with Session(engine) as session, session.begin():
        for i, (given, family) in enumerate(people):
            email, city = f"{given}.{family}@example.com".lower(), ("Bath", "Bristol", "Cardiff")[i % 3]
            session.add(Student(name=f"{given} {family}", email=email, city=city, fees_paid=i % 5 > 1))
        session.add_all(teachers)
        for name, level, price, teacher in courses:
            session.add(Course(name=name, level=level, price=price, teacher=teachers[teacher]))
        session.add_all(Room(name=name, seats=seats) for name, seats in {"Attic": 8, "Library": 14, "Hall": 40}.items())
        session.add_all(Voucher(name=name, percent_off=percent) for name, percent in vouchers.items())
